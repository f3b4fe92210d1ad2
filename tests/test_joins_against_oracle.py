"""Every macro against brute force, along every path that a table can take.

The oracle is told which pairs share a band, so the results have to be equal, not merely close.
"""

import functools
import random
from collections import Counter
from unittest import mock

import oracle
import pyarrow as pa
import pytest
import reference

from duckdb_minhash.joins import parts, records
from duckdb_minhash.kernels.join import search
from duckdb_minhash.udfs import running, stages


def load(con, rows):
    columns = zip(("id", "body", "tenant", "score"), zip(*rows, strict=True), strict=True)
    con.register("given", pa.table(dict(columns)))
    con.execute("CREATE OR REPLACE TABLE t AS FROM given")


def run(con, call):
    return sorted(con.execute(f"FROM {call}").fetchall())


@functools.cache
def keys_of(body, tokenizer, ngram, bands, width):
    members = reference.elements(body or "", tokenizer, ngram)
    return set(reference.index_keys(members, bands, width)) if members else set()


def expected_pairs(con, rows, threshold, ngram, scoped, signatures, exact):
    ((bands, width, k, _),) = run(con, f"lsh_plan({threshold})")
    signed = run(con, f"(SELECT id, minhash(body, 128, 'words', {ngram}) FROM t)")
    keys = {i: keys_of(body, "words", ngram, bands, width) for i, body, *_ in rows}
    sets = {i: set(reference.tokens(body or "", "words", ngram)) for i, body, *_ in rows}
    pairs = oracle.true_pairs(sets, threshold)
    if signatures:
        keys = {i: set(reference.band_keys(s, bands, width)) for i, s in signed if s}
        sets = {i: set(enumerate(signature or [])) for i, signature in signed}
        pairs = oracle.true_pairs(sets, threshold, lambda a, b: len(a & b) / 128)
    scopes = {i: tenant if scoped else 0 for i, _, tenant, _ in rows}
    pairs = {(a, b): score for (a, b), score in pairs.items() if scopes[a] == scopes[b]}
    found = {(a, b): score for (a, b), score in pairs.items() if exact or keys[a] & keys[b]}
    assert k <= 128 or exact
    assert len(found) >= 0.99 * len(pairs) > 30
    return found


@pytest.mark.parametrize(
    ("seed", "threshold", "ngram", "scoped", "signatures", "exact"),
    [
        (1, 0.8, 1, False, False, False),
        (2, 0.5, 2, True, False, False),
        (3, 0.3, 1, False, False, False),
        (4, 1, 1, True, False, False),
        (5, 0.75, 1, True, True, False),
        (11, 0.05, 1, True, False, True),
        (12, 0.35, 2, False, False, True),
        (13, 0.8, 1, False, False, True),
        (14, 1, 1, False, False, True),
        (15, 0.6, 1, False, True, True),
    ],
)
def test_results_equal_brute_force(con, path, seed, threshold, ngram, scoped, signatures, exact):
    rows = oracle.messy_rows(seed)
    load(con, rows)
    pairs = expected_pairs(con, rows, threshold, ngram, scoped, signatures, exact)
    source = f"minhash(body, 128, 'words', {ngram})" if signatures else "body"
    options = f"threshold := {threshold}" + ", within := tenant" * scoped + ", recall := 1" * exact
    options += ", signatures := true" if signatures else f", tokenizer := 'words', ngram := {ngram}"
    arguments = f"'t', id, {source}, {options}"
    ids = sorted(row[0] for row in rows)

    assert run(con, f"lsh_self_join({arguments})") == sorted((*p, s) for p, s in pairs.items())
    assert run(con, f"lsh_clusters({arguments})") == oracle.clusters(ids, pairs)
    assert run(con, f"lsh_duplicates({arguments})") == oracle.duplicates(ids, pairs)

    order = [row[0] for row in sorted(rows, key=lambda r: (-(r[3] or 0), r[2] or "z", r[0]))]
    dropped = {row[0] for row in oracle.duplicates(order, pairs)}
    kept = run(con, f"lsh_dedup({arguments}, keep_max := score, keep_min := tenant)")
    assert kept == sorted(row for row in rows if row[0] not in dropped)

    con.execute(
        "CREATE VIEW l AS FROM t WHERE id % 3 = 0; CREATE VIEW r AS FROM t WHERE id % 3 <> 0"
    )
    both_ways = [(*p[::step], s) for p, s in pairs.items() for step in (1, -1)]
    matches = sorted(m for m in both_ways if m[0] % 3 == 0 and m[1] % 3 != 0)
    join = f"lsh_join('l', id, {source}, 'r', id, {source}, {options}"
    assert run(con, f"{join})") == matches
    for top in (1, 3):
        assert run(con, f"{join}, top := {top})") == oracle.best(matches, top)

    ((total, empty, _, _, _, _, estimated, recall),) = run(con, f"lsh_profile({arguments})")
    assert (total, empty, round(estimated * recall)) == (len(rows), 4, len(pairs))


@functools.cache
def replaceable(seed, threshold, passage, ngram):
    texts = oracle.documents(seed)
    elements = {i: reference.elements(text or "", "text", ngram) for i, text in enumerate(texts)}
    return texts, oracle.replaceable(elements, threshold, passage and passage + ngram - 1)


@pytest.mark.parametrize(
    ("seed", "threshold", "passage", "ngram", "exact"),
    [(1, 0.8, 6, 5, False), (2, 0.8, 6, 5, True), (3, 0.4, 2, 2, True), (4, 0.7, 0, 3, False)],
)
def test_dedup_follows_the_passage_rule(con, path, seed, threshold, passage, ngram, exact):
    texts, allowed = replaceable(seed, threshold, passage, ngram)
    assert not passage or len(allowed) < 0.9 * len(replaceable(seed, threshold, 0, ngram)[1])
    if not exact:
        ((bands, width, _, _),) = run(con, f"lsh_plan({threshold})")
        keys = [keys_of(text, "text", ngram, bands, width) for text in texts]
        found = {(a, b): score for (a, b), score in allowed.items() if keys[a] & keys[b]}
        assert len(found) >= 0.99 * len(allowed)
        allowed = found
    rows = [(i, text, None, i * 7 % 11) for i, text in enumerate(texts)]
    random.Random(seed).shuffle(rows)
    load(con, rows)
    options = f"threshold := {threshold}, passage := {passage}, ngram := {ngram}"
    options += ", recall := 1" * exact
    ids = range(len(texts))
    expected = oracle.dropped(ids, allowed)
    assert run(con, f"lsh_duplicates('t', id, body, {options})") == expected
    assert len(expected) > 30
    assert run(con, f"lsh_duplicates('t', id, to_json(body), {options})") == expected

    con.execute(
        "CREATE VIEW new AS FROM t WHERE id % 3 > 0; CREATE VIEW old AS FROM t EXCEPT FROM new"
    )
    order = sorted((i for i in ids if i % 3), key=lambda i: (-(i * 7 % 11), i))
    expected = [(*row, row[1] % 3 == 0) for row in oracle.dropped(order, allowed, ids[::3])]
    call = f"lsh_duplicates('new', id, body, keep_max := score, against := 'old', {options}"
    assert run(con, f"{call})") == expected
    if not exact:
        con.execute(f"CREATE TABLE old_index AS FROM lsh_index('old', id, body, {options})")
        assert run(con, f"{call}, index := 'old_index')") == expected


@pytest.mark.parametrize(("every", "sifts"), [(2, False), (12, True)])
def test_only_a_larger_second_table_is_sifted(con, every, sifts):
    texts, allowed = replaceable(1, 0.8, 6, 5)
    load(con, [(i, text, None, None) for i, text in enumerate(texts)])
    new = [i for i in range(len(texts)) if i % every == 1]
    old = sorted(set(range(0, len(texts), 1 if sifts else 6)) - set(new))
    con.execute(f"CREATE VIEW new AS FROM t WHERE id IN {new}")
    con.execute(f"CREATE VIEW old AS FROM t WHERE id IN {old}")
    with mock.patch.object(records, "batch_of", wraps=records.batch_of) as recording:
        found = run(con, "lsh_duplicates('new', id, body, against := 'old', recall := 1)")
    assert found == [(*row, row[1] in old) for row in oracle.dropped(new, allowed, old)]
    assert any(in_against for *_, in_against in found)
    assert all(call.args[2].all() for call in recording.call_args_list) != sifts


def test_parts_read_a_copy_of_their_blocks_and_not_the_whole_table(con, monkeypatch):
    load(con, oracle.messy_rows(3))
    call = "lsh_self_join('t', id, body, threshold := 0.5)"
    whole = run(con, call)
    monkeypatch.setattr(running, "LARGEST_PART", 30_000)
    take = records.Records.take
    with mock.patch.object(records.Records, "take", autospec=True, side_effect=take) as taking:
        assert run(con, call) == whole
    of_arrivals, of_blocks = Counter(call.args[0] for call in taking.call_args_list).values()
    assert 2 < of_arrivals < of_blocks


def test_a_search_that_is_interrupted_by_the_clock_resumes_where_it_was(con, monkeypatch):
    load(con, oracle.messy_rows(9))
    names = "lsh_self_join", "lsh_clusters", "lsh_duplicates"
    calls = [f"{name}('t', id, body, tokenizer := 'words')" for name in names]
    before = [run(con, call) for call in calls]
    probe = mock.Mock(side_effect=lambda *given, f=search.probe: f(*given[:-1], given[-1][:1]))
    monkeypatch.setattr(search, "probe", probe)
    monkeypatch.setattr(search, "_SECONDS", 0)
    monkeypatch.setattr(stages, "_FIRST_SECONDS", 0)
    monkeypatch.setattr(stages, "_PATIENCE", 0)
    assert [run(con, call) for call in calls] == before
    assert probe.call_count > 300


def test_row_order_threads_and_memory_change_nothing(con):
    texts = [f"{text} {i % 9}" for i in range(90) for text in oracle.documents(i, 300)]
    rows = [(i, text, None, None) for i, text in enumerate(texts)]
    calls = [f"{name}('t', id, body)" for name in ("lsh_clusters", "lsh_duplicates")]
    calls += ["lsh_self_join('t', id, body, tokenizer := 'text')"]
    calls += ["lsh_join('t', id, body, 't', id, body, top := 2, tokenizer := 'text')"]
    results, divided = [], []
    for threads, memory in ((1, "4GB"), (2, "100MB"), (64, "1GB"), (8, "120MB")):
        con.execute(f"SET threads = {threads}; SET memory_limit = '{memory}'")
        random.Random(threads).shuffle(rows)
        load(con, rows)
        profile = run(con, "lsh_profile('t', id, body, sample := 3000, tokenizer := 'text')")[0]
        with mock.patch.object(parts, "_search_divided", wraps=parts._search_divided) as dividing:
            results.append([*(run(con, call) for call in calls), profile[:7]])
        divided.append(dividing.called)
    assert divided == [False, True, False, True]
    assert results[0] == results[1] == results[2] == results[3]
    assert 0.6 < profile[6] / len(results[0][2]) < 1.6


@pytest.mark.parametrize(("bits", "distance"), [(64, 0), (64, 3), (64, 20), (128, 3), (128, 9)])
def test_simhash_join_misses_nothing(con, bits, distance):
    rng = random.Random(bits + distance)
    centres = [rng.getrandbits(bits) for _ in range(3)]
    prints = {}
    for i in range(900):
        noise = sum(1 << bit for bit in rng.sample(range(bits), rng.randrange(7)))
        prints[i] = rng.choice(centres[:1] * 4 + centres) ^ noise
    kind = "UBIGINT" if bits == 64 else "UHUGEINT"
    con.execute(
        f"CREATE TABLE t AS SELECT unnest(range(901)) AS id, unnest(?)::{kind} AS f",
        [[str(x) for x in prints.values()]],
    )
    apart = ((a, b, (prints[a] ^ prints[b]).bit_count()) for a in prints for b in range(a + 1, 900))
    found = run(con, f"simhash_self_join('t', id, f, distance := {distance})")
    assert found == [pair for pair in apart if pair[2] <= distance]
