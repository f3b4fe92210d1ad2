"""set_nearest, set_neighbors, set_link and set_contained, through SQL."""

import random

import duckdb
import pyarrow as pa
import pytest
import set_oracle as oracle

from duckdb_minhash.joins import set_searches, set_tables
from duckdb_minhash.joins.job import Resources
from duckdb_minhash.udfs import running

TABLES = "'a', id, body, 'b', id, body"
TWO_TABLES = ["set_nearest", "set_link", "set_contained"]


def store(con, name, rows, kind=None):
    """From (id, body) or (id, body, tenant)."""
    columns = [list(column) for column in zip(*rows, strict=True)]
    arrays = {"id": columns[0], "body": pa.array(columns[1], kind)}
    con.register("given", pa.table(arrays | ({"tenant": columns[2]} if columns[2:] else {})))
    con.execute(f"CREATE OR REPLACE TABLE {name} AS FROM given")


def rows_of(con, call):
    return con.execute(f"FROM {call}").fetchall()


def random_table(con, name, seed, count, as_text, within):
    """Store a table, and return it as the oracle takes it."""
    rng = random.Random(seed)
    ids = [f"k{i}" if seed % 3 else i - 500 for i in rng.sample(range(1000), count)]
    sets, tenants = oracle.awkward_sets(seed, count), [rng.choice(["x", "y", None]) for _ in ids]
    repeated = [[*members, *list(members)[:1]] for members in sets]
    bodies = [" ".join(f"w{x}" for x in row) if as_text else row for row in repeated]
    bodies = [body or rng.choice([body, None]) for body in bodies]
    store(con, name, list(zip(ids, bodies, tenants, strict=True)))
    return {i: (s, t if within else 0) for i, s, t in zip(ids, sets, tenants, strict=True)}


def with_singles(links, left, right):
    lefts, rights = ({link[side] for link in links} for side in (0, 1))
    singles = [(i, None, None) for i in left if i not in lefts]
    return links + singles + [(None, j, None) for j in right if j not in rights]


@pytest.mark.parametrize("seed", range(8))
def test_every_macro_equals_brute_force(con, seed):
    as_text, within, threshold = seed & 1, seed & 2, [0.1, 0.5, 0.25][seed % 3]
    con.execute(f"SET threads = {[1, 2, 16][seed % 3]}")
    left = random_table(con, "a", 2 * seed, 90, as_text, within)
    right = random_table(con, "b", 2 * seed + 1, [40, 250][seed // 4], as_text, within)
    common = ", within := tenant" * bool(within) + ", tokenizer := 'words', ngram := 1" * as_text
    for measure in ("jaccard", "idf_cosine"):
        options = f"{common}, measure := '{measure}'"
        ranked = oracle.pairs(left, right, measure)
        found = rows_of(con, f"set_nearest({TABLES}, top := 3{options})")
        oracle.assert_same(found, oracle.nearest(ranked, 3))
        found = rows_of(con, f"set_neighbors('a', id, body{options})")
        oracle.assert_same(found, oracle.nearest(oracle.pairs(left, left, measure), 5))
        ranked = [pair for pair in ranked if pair[2] >= threshold]
        found = rows_of(con, f"set_nearest({TABLES}, threshold := {threshold}{options})")
        oracle.assert_same(found, oracle.nearest(ranked, 1))
        found = rows_of(con, f"set_link({TABLES}, threshold := {threshold}{options})")
        oracle.assert_same(found, with_singles(oracle.links(ranked), left, right))
    found = rows_of(con, f"set_contained({TABLES}, threshold := {threshold}{common})")
    oracle.assert_same(found, oracle.pairs(left, right, "containment", threshold))


def runs(tokens, length):
    return {tuple(tokens[i : i + length]) for i in range(len(tokens) - length + 1)}


@pytest.mark.parametrize(("tokenizer", "ngram"), [("words", 5), ("words", 2), ("chars", 4)])
@pytest.mark.parametrize("kind", ["body", "to_json(body)"])
def test_passages_of_any_length_are_found_as_by_brute_force(con, tokenizer, ngram, kind):
    rng, gap = random.Random(ngram), " " * (tokenizer == "words")
    left, right = ([rng.choices("abc", k=rng.randrange(n)) for _ in range(60)] for n in (10, 50))
    for name, table in (("a", left), ("b", right)):
        store(con, name, [(i, gap.join(tokens)) for i, tokens in enumerate(table)])
    expected = []
    for i, passage in enumerate(left):
        own = runs(passage, length := min(ngram, len(passage)))
        shares = ((j, len(own & runs(text, length)) / len(own)) for j, text in enumerate(right))
        expected += [(i, j, share) for j, share in shares if passage and share >= 0.5]
    options = f"tokenizer := '{tokenizer}', ngram := {ngram}"
    found = rows_of(con, f"set_contained('a', id, {kind}, 'b', id, {kind}, {options})")
    assert len(found) > 100
    oracle.assert_same(found, expected)


def test_under_text_a_short_passage_is_a_run_and_a_long_one_its_windows(con):
    text = "use C++ or C# to pay $500 at -18 degrees"
    store(con, "a", [(1, "c++ or"), (2, "c or"), (3, "use c++ or c# to pay $500"), (4, "-18")])
    store(con, "b", [(9, text)])
    found = rows_of(con, f"set_contained({TABLES}, tokenizer := 'text')")
    assert sorted(found) == [(1, 9, 1.0), (3, 9, 7 / 11), (4, 9, 1.0)]


def test_link_and_contained_normalize_by_default_and_nearest_does_not(con):
    store(con, "a", [(1, "CRÈME  Brûlée")])
    store(con, "b", [(2, "creme brulee")])
    for macro in ("set_link", "set_contained"):
        assert rows_of(con, f"{macro}({TABLES})") == [(1, 2, 1.0)]
        assert (1, 2, 1.0) not in rows_of(con, f"{macro}({TABLES}, normalize := false)")
    assert rows_of(con, f"set_nearest({TABLES})") == []
    assert rows_of(con, f"set_nearest({TABLES}, normalize := true)") == [(1, 2, 1.0, 1)]


@pytest.mark.parametrize("macro", ["set_link", "set_contained"])
def test_a_text_that_is_compared_with_a_list_is_its_words(con, macro):
    store(con, "a", [(1, ["Red", "kite"])])
    store(con, "b", [(2, "kite, Red")])
    assert rows_of(con, f"{macro}({TABLES})") == [(1, 2, 1.0)]
    assert rows_of(con, f"{macro}('b', id, body, 'a', id, body)") == [(2, 1, 1.0)]


def test_twenty_equal_rows_on_each_side_give_twenty_links(con):
    store(con, "a", [(i, "steel kettle") for i in range(19, -1, -1)])
    store(con, "b", [(100 + i, "steel kettle") for i in range(20)])
    assert sorted(rows_of(con, f"set_link({TABLES})")) == [(i, 100 + i, 1.0) for i in range(20)]


@pytest.mark.parametrize("empty", ["a", "b", "ab"])
def test_empty_tables_match_nothing_and_link_lists_the_other_table(con, empty):
    for name in "ab":
        store(con, name, [(1, "one two"), (2, None)])
        con.execute(f"DELETE FROM {name} WHERE {name in empty}")
    for measure in ("'jaccard'", "'idf_cosine'"):
        assert rows_of(con, f"set_nearest({TABLES}, measure := {measure})") == []
        assert rows_of(con, f"set_neighbors('{empty[0]}', id, body, measure := {measure})") == []
    assert rows_of(con, f"set_contained({TABLES})") == []
    singles = with_singles([], *([] if name in empty else [1, 2] for name in "ab"))
    oracle.assert_same(rows_of(con, f"set_link({TABLES})"), singles)


def test_the_columns_have_their_names_and_each_id_its_type(con):
    store(con, "a", [("x", "one")])
    store(con, "b", [(2, "one")])
    ids = [("left_id", "VARCHAR"), ("right_id", "BIGINT")]
    ranked = [("similarity", "DOUBLE"), ("rank", "BIGINT")]
    for call, columns in {
        f"set_nearest({TABLES})": ids + ranked,
        "set_neighbors('a', id, body)": [("id", "VARCHAR"), ("neighbor", "VARCHAR"), *ranked],
        f"set_link({TABLES})": ids + ranked[:1],
        f"set_contained({TABLES})": [*ids, ("containment", "DOUBLE")],
    }.items():
        assert [row[:2] for row in con.execute(f"DESCRIBE FROM {call}").fetchall()] == columns


@pytest.mark.parametrize("macro", TWO_TABLES)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{TABLES}, threshold := 40", "threshold must be above 0 and at most 1, got 40"),
        (f"{TABLES}, tokenizer := 'letters'", "tokenizer must be"),
        (f"{TABLES}, normalize := 'yes'", "normalize must be true or false"),
        ("'a', id // 2, body, 'b', id, body", "id must be unique"),
        ("'a', id, body, 'b', nullif(id, 1), body", "right_id cannot be NULL"),
        ("'a', id, body, 'b', id, 'body'", "quotes"),
        ("'a', id, [id], 'b', id, body", "elements match only if their types do"),
        ("'a', id, [body], 'b', id, [body], ngram := 2", "ngram := 2 applies only to text"),
        ("'a', id, id, 'b', id, body", "source must be text"),
    ],
)
def test_slips_are_errors(con, macro, arguments, message):
    for name in "ab":
        store(con, name, [(0, "one two"), (1, "two three")])
    with pytest.raises(duckdb.Error, match=f"{macro}: .*{message}"):
        rows_of(con, f"{macro}({arguments})")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (f"set_nearest({TABLES}, top := 0)", "top must be between 1 and"),
        (f"set_nearest({TABLES}, 0.5)", "top must be an integer"),
        ("set_neighbors('a', id, body, top := NULL)", "top must be an integer"),
        (f"set_link({TABLES}, measure := 'cosine')", "measure must be 'jaccard' or 'idf_cosine'"),
        (f"set_link({TABLES}, 0.5)", "measure must be"),
    ],
)
def test_a_bad_top_or_measure_is_an_error(con, call, message):
    for name in "ab":
        store(con, name, [(0, "one two")])
    with pytest.raises(duckdb.Error, match=message):
        rows_of(con, call)


@pytest.mark.parametrize("macro", TWO_TABLES)
def test_signatures_are_refused_and_lists_of_huge_integers_can_be_cast(con, macro):
    store(con, "a", [(1, "one two")])
    call = f"{macro}('a', id, minhash(body, 16)CAST, 'a', id, minhash(body, 16)CAST)"
    with pytest.raises(duckdb.Error, match="looks like signatures .* x::HUGEINT"):
        rows_of(con, call.replace("CAST", ""))
    assert [row[:3] for row in rows_of(con, call.replace("CAST", "::HUGEINT[]"))] == [(1, 1, 1.0)]


@pytest.mark.parametrize("macro", TWO_TABLES)
def test_streams_are_read_once_and_a_source_can_be_any_expression(con, macro):
    for name in "ab":
        table = pa.table({"id": [1, 2], "body": ["one two three", "four five"]})
        con.register(name, table.to_reader())
    source = "first_value(body) OVER (PARTITION BY id)"
    found = rows_of(con, f"{macro}('a', id, {source}, 'b', row_number() OVER (ORDER BY id), body)")
    assert sorted(row[:3] for row in found) == [(1, 1, 1.0), (2, 2, 1.0)]


@pytest.mark.parametrize("larger", ["a", "b"])
def test_a_larger_table_is_searched_in_parts_with_the_same_result(
    con, larger, monkeypatch, tmp_path
):
    for name in "ab":
        con.execute(f"""
            CREATE TABLE {name} AS SELECT 'k' || hash(i, '{name}') AS id, i % 2 AS tenant,
                array_to_string(['w' || hash(i % 700, x) % 40 FOR x IN range(i % 9)], ' ') AS body
            FROM range({3000 if name == larger else 100}) t(i)""")
    calls = [f"{macro}({TABLES}, within := tenant)" for macro in TWO_TABLES]
    whole = [sorted(rows_of(con, call), key=repr) for call in calls]
    counts, parts = [], set_tables.Table.parts
    small = Resources(threads=2, kept_bytes=0, part_bytes=100_000, folder=tmp_path)
    monkeypatch.setattr(running, "resources", lambda options: small)
    monkeypatch.setattr(
        set_tables.Table, "parts", lambda *a: counts.append(len(list(parts(*a)))) or parts(*a)
    )
    for call, expected in zip(calls, whole, strict=True):
        counts.clear()
        assert sorted(rows_of(con, call), key=repr) == expected
        assert len(expected) >= 50
        assert max(counts) > 2


@pytest.mark.parametrize("source", ["body", "string_split(body, ' ')"])
def test_contained_keeps_only_the_right_rows_that_could_hold_a_passage(con, source, monkeypatch):
    store(con, "a", [(1, "a b c d e f g h")])
    con.execute("""
        CREATE TABLE b AS SELECT i AS id,
            'x' || i || if(i % 1000 = 0, ' a b c d e f g y', ' a b u v w x y z') AS body
        FROM range(5000) t(i)""")
    kept, search = [], set_searches.contained
    monkeypatch.setattr(
        set_searches, "contained", lambda *a: kept.append(a[1].sizes.size) or search(*a)
    )
    found = rows_of(con, f"set_contained('a', id, {source}, 'b', id, {source})")
    assert sorted(row[1] for row in found) == [0, 1000, 2000, 3000, 4000]
    assert kept == [5]


def test_one_macro_reads_a_view_over_another(con):
    store(con, "a", [(1, "one two three")])
    store(con, "b", [(2, "one two three")])
    con.execute(f"CREATE VIEW v AS FROM set_link({TABLES}) JOIN a ON id = left_id")
    assert rows_of(con, "set_contained('v', id, body, 'b', id, body)") == [(1, 2, 1.0)]


@pytest.mark.parametrize("macro", TWO_TABLES)
def test_a_macro_works_in_a_correlated_subquery_and_with_ids_of_any_type(con, macro):
    store(con, "a", [(1, "one two three"), (2, "zzz")])
    store(con, "b", [(7, "one two three")])
    call = f"{macro}('a', {{n: id}}, body, 'b', DATE '2020-01-01' + id::INTEGER, body)"
    query = f"SELECT id, (SELECT day(right_id) FROM {call} WHERE left_id.n = o.id) FROM a AS o"
    assert sorted(con.execute(query).fetchall()) == [(1, 8), (2, None)]
