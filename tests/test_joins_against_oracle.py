"""Every macro against brute force, along every path that a table can take.

The oracle is told which pairs share a band, so the results have to be equal, not merely close.
"""

import random

import numpy as np
import oracle
import pyarrow as pa
import pytest
import reference

from duckdb_minhash.columns.arguments import Tokenization
from duckdb_minhash.columns.sources import Source
from duckdb_minhash.defaults import FINDING
from duckdb_minhash.joins import parts
from duckdb_minhash.kernels.join import banding, postings, search
from duckdb_minhash.kernels.join.probe import ROW_BITS
from duckdb_minhash.udfs import routes

PATHS = {
    "one part": {},
    "rare elements": {"large_bucket": 3},
    "closed parts": {"budget": 30_000},
    "open parts in pages": {"budget": 3000, "large_bucket": 8, "page": 50},
}


@pytest.fixture(params=PATHS)
def path(request, monkeypatch):
    limits = PATHS[request.param]
    monkeypatch.setattr(postings, "LARGE_BUCKET", limits.get("large_bucket", postings.LARGE_BUCKET))
    monkeypatch.setattr(routes, "LARGEST_BUDGET", limits.get("budget", routes.LARGEST_BUDGET))
    if "page" in limits:
        monkeypatch.setattr(parts, "page_size", lambda _: limits["page"])
        monkeypatch.setattr(routes.routing, "_OVERLAP", 1)
        monkeypatch.setattr(routes, "_SLICE", 64)


def load(con, rows):
    columns = zip(("id", "body", "tenant", "score"), zip(*rows, strict=True), strict=True)
    con.register("given", pa.table(dict(columns)))
    con.execute("CREATE OR REPLACE TABLE t AS FROM given")


def run(con, call):
    return sorted(con.execute(f"FROM {call}").fetchall())


def keys_of_sets(rows, ngram, bands, width):
    """A join's own keys. test_statistics.py holds them to the band curve."""
    ids, bodies, *_ = zip(*rows, strict=True)
    sets = Source(pa.array(bodies), None, Tokenization("words", ngram, FINDING))
    rule, salts = banding.Rule(1, bands, width, False), np.zeros(len(ids), np.uint64)
    entries = banding.band_entries(sets.sets(slice(0, len(ids))), salts, rule, 1)
    return dict(zip(ids, (set(enumerate(x)) for x in entries.T >> ROW_BITS), strict=True))


def expected_pairs(con, rows, threshold, ngram, scoped, signatures):
    ((bands, width, k, _),) = run(con, f"lsh_plan({threshold})")
    signed = run(con, f"(SELECT id, minhash(body, 128, 'words', {ngram}) FROM t)")
    keys = keys_of_sets(rows, ngram, bands, width)
    sets = {i: set(reference.tokens(body or "", "words", ngram)) for i, body, *_ in rows}
    pairs = oracle.true_pairs(sets, threshold)
    if signatures:
        keys = {i: set(reference.band_keys(s, bands, width)) for i, s in signed if s}
        sets = {i: set(enumerate(signature or [])) for i, signature in signed}
        pairs = oracle.true_pairs(sets, threshold, lambda a, b: len(a & b) / 128)
    scopes = {i: tenant if scoped else 0 for i, _, tenant, _ in rows}
    pairs = {(a, b): score for (a, b), score in pairs.items() if scopes[a] == scopes[b]}
    found = {(a, b): score for (a, b), score in pairs.items() if keys[a] & keys[b]}
    assert k <= 128
    assert len(found) >= 0.99 * len(pairs) > 30
    return found


@pytest.mark.parametrize(
    ("seed", "threshold", "ngram", "scoped", "signatures"),
    [
        (1, 0.8, 1, False, False),
        (2, 0.5, 2, True, False),
        (3, 0.3, 1, False, False),
        (4, 1, 1, True, False),
        (5, 0.75, 1, True, True),
    ],
)
def test_results_equal_brute_force(con, path, seed, threshold, ngram, scoped, signatures):
    rows = oracle.messy_rows(seed)
    load(con, rows)
    pairs = expected_pairs(con, rows, threshold, ngram, scoped, signatures)
    source = f"minhash(body, 128, 'words', {ngram})" if signatures else "body"
    options = f"threshold := {threshold}" + ", within := tenant" * scoped
    options += ", signatures := true" if signatures else f", ngram := {ngram}"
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


def test_a_search_that_is_interrupted_by_the_clock_resumes_where_it_was(con, monkeypatch):
    load(con, oracle.messy_rows(9))
    calls = [f"{name}('t', id, body)" for name in ("lsh_clusters", "lsh_duplicates")]
    before = [run(con, call) for call in calls]
    probe = search.probe
    monkeypatch.setattr(search, "_SECONDS", 0)
    monkeypatch.setattr(search, "probe", lambda *given: probe(*given[:-4], 5, *given[-3:]))
    assert [run(con, call) for call in calls] == before


def test_row_order_threads_and_memory_change_nothing(con):
    rows = oracle.messy_rows(6, 6000)
    calls = [
        f"{name}('t', id, body)" for name in ("lsh_self_join", "lsh_clusters", "lsh_duplicates")
    ]
    calls += ["lsh_join('t', id, body, 't', id, body, top := 2)"]
    results = []
    for threads, memory in ((1, "4GB"), (2, "150MB"), (8, "300MB")):
        con.execute(f"SET threads = {threads}; SET memory_limit = '{memory}'")
        random.Random(threads).shuffle(rows)
        load(con, rows)
        profile = run(con, "lsh_profile('t', id, body, sample := 500)")[0]
        results.append([*(run(con, call) for call in calls), profile[:7]])
    assert results[0] == results[1] == results[2]
    assert 0.6 < profile[6] / len(results[0][0]) < 1.6


@pytest.mark.parametrize(
    "setting", ["arrow_lossless_conversion", "arrow_large_buffer_size", "views"]
)
def test_no_setting_changes_a_join(con, path, setting):
    load(con, oracle.messy_rows(7))
    calls = [f"{name}('t', id, body)" for name in ("lsh_self_join", "lsh_duplicates")]
    calls += ["lsh_join('t', id, body, 't', id, body, top := 2)"]
    before = [run(con, call) for call in calls]
    if setting == "views":
        con.execute("SET arrow_output_version = '1.5'; SET produce_arrow_string_view = true")
        setting = "arrow_output_list_view"
    con.execute(f"SET {setting} = true")
    con.execute("SET default_order = 'DESC'; SET default_null_order = 'NULLS_FIRST'")
    assert [run(con, call) for call in calls] == before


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
