"""Dedup against stored rows, with and without an index."""

from unittest import mock

import duckdb
import oracle
import pyarrow as pa
import pytest

from duckdb_minhash.joins import intake, records

NIGHT = """
    CREATE OR REPLACE TEMP TABLE accepted AS
    WITH tonight AS (FROM (FROM everything WHERE id // 70 = {night}) ANTI JOIN store USING (id))
    FROM lsh_dedup('tonight', id, body, against := 'store'{index});
    INSERT INTO store FROM accepted;
    INSERT INTO store_index FROM lsh_index('accepted', id, body)"""


@pytest.fixture
def rows(con):
    texts = oracle.documents(5)
    con.register("given", pa.table({"id": range(len(texts)), "body": texts}))
    con.execute("""
        CREATE TABLE everything AS FROM given;
        CREATE TABLE old AS FROM given WHERE id < 200;
        CREATE TABLE new AS FROM given WHERE id >= 200;
        CREATE TABLE old_index AS FROM lsh_index('old', id, body)""")
    return lambda sql: con.execute(f"SELECT * FROM ({sql}) ORDER BY ALL").fetchall()


def dropped(rows, options=", index := 'old_index'", source="body"):
    return rows(f"FROM lsh_duplicates('new', id, {source}, against := 'old'{options})")


@pytest.mark.parametrize("index", ["", ", index := 'store_index'"])
def test_nightly_runs_keep_the_rows_of_one_run_and_can_be_repeated(con, rows, index):
    con.execute("""CREATE TABLE store AS FROM everything LIMIT 0;
                   CREATE TABLE store_index AS FROM lsh_index('store', id, body)""")
    for night in (0, 1, 1, 2, 3, 3, 0):
        con.execute(NIGHT.format(night=night, index=index))
    assert rows("FROM store") == rows("FROM lsh_dedup('everything', id, body)")
    assert 50 < len(rows("FROM store")) < 200
    assert len(rows("FROM store WHERE coalesce(body, '') = ''")) == 2
    assert rows("FROM store_index WHERE id IS NOT NULL") == rows(
        "FROM lsh_index('store', id, body)"
    )


def test_in_against_is_a_column_only_with_against(con, rows):
    assert con.sql("FROM lsh_duplicates('new', id, body)").columns[3:] == []
    con.execute("INSERT INTO new VALUES (900, 'twice'), (901, 'twice')")
    found = dropped(rows, "")
    assert {in_against for *_, in_against in found} == {True, False}
    assert all((keeper < 200) == in_against for _, keeper, _, in_against in found)


def test_rows_are_ranked_in_their_own_type_beside_stored_ones(rows):
    tables = """WITH a(id, s, n) AS (VALUES (1, 'p', 9), (2, 'p', 10)),
                     b(id, s) AS (VALUES (3, 'q'))"""
    kept = f"{tables} SELECT id FROM lsh_dedup('a', id, s, against := 'b', keep_max := n)"
    assert rows(kept) == [(2,)]


def test_rows_can_be_numbered_on_the_way(con, rows):
    con.execute("CREATE TABLE numbered AS FROM lsh_index('old', row_number() OVER (), body)")
    join = "FROM lsh_join('new', id, body, 'old', row_number() OVER (), body, {})"
    assert (
        rows(join.format("index := 'numbered'")) == rows(join.format("tokenizer := 'text'")) != []
    )


def test_stored_rows_all_stay_and_equal_ids_mean_nothing(rows):
    tables = """WITH a(id, s) AS (VALUES ('x', 'p'), ('y', 'q')),
                     b(id, s) AS (VALUES ('y', 'p'), ('z', 'p'), ('x', 'r'))"""
    assert rows(f"{tables} FROM lsh_duplicates('a', id, s, against := 'b')") == [
        ("x", "y", 1, True)
    ]
    assert rows(f"{tables} FROM lsh_dedup('a', id, s, against := 'b')") == [("y", "q")]


def test_an_index_in_parquet_with_other_ids_and_within(con, rows, tmp_path):
    con.execute(f"COPY (FROM lsh_index('old', 'k' || id, body)) TO '{tmp_path}/index.parquet'")
    call = "FROM lsh_duplicates('new', 'k' || id, body, against := 'old', within := id % 2{})"
    assert (
        rows(call.format(f", index := '{tmp_path}/index.parquet'")) == rows(call.format("")) != []
    )


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("body", "threshold := 0.5, tokenizer := 'words', normalize := true"),
        ("string_split(body, ' ')", "threshold := 0.9"),
        ("minhash(body, 32)", "signatures := true"),
    ],
)
def test_options_that_are_left_out_come_from_the_index(con, rows, source, options):
    con.execute(
        f"CREATE OR REPLACE TABLE old_index AS FROM lsh_index('old', id, {source}, {options})"
    )
    assert dropped(rows, source=source) == dropped(rows, f", {options}", source) != []
    join = f"FROM lsh_join('new', id, {source}, 'old', id, {source}, top := 2, {{}})"
    same = options + ", ngram := 2" * (source == "body")
    assert rows(join.format("index := 'old_index'")) == rows(join.format(same)) != []


def test_the_index_of_an_empty_table_has_its_options(con, rows):
    con.execute("DELETE FROM old; INSERT INTO new SELECT 900, body || ' x' FROM new WHERE id = 200")
    for options in ("threshold := 1", "threshold := 0.3, normalize := true"):
        con.execute(
            f"CREATE OR REPLACE TABLE old_index AS FROM lsh_index('old', id, body, {options})"
        )
        assert dropped(rows) == dropped(rows, f", {options}") != dropped(rows, "")
    signed = "lsh_index('{}', id, minhash(body, 32), signatures := true)".format
    con.execute(f"""CREATE OR REPLACE TABLE old_index AS FROM {signed("old")};
                    INSERT INTO old FROM new; INSERT INTO old_index FROM {signed("new")}""")
    assert len(dropped(rows, source="minhash(body, 32)")) == len(rows("FROM new WHERE body > ''"))


def test_an_index_that_was_made_with_within_needs_it(con, rows):
    con.execute(
        "CREATE OR REPLACE TABLE old_index AS FROM lsh_index('old', id, body, within := id % 2)"
    )
    within = ", within := id % 2"
    assert dropped(rows, f"{within}, index := 'old_index'") == dropped(rows, within)
    with pytest.raises(duckdb.Error, match="within must be given, as it was to lsh_index"):
        dropped(rows)


def test_a_higher_threshold_and_deleted_rows_do_no_harm(con, rows):
    con.execute("DELETE FROM old WHERE id % 3 = 0")
    assert dropped(rows) == dropped(rows, "")
    higher = ", threshold := 0.9, bands := 18, rows := 6"
    assert dropped(rows, ", threshold := 0.9, index := 'old_index'") == dropped(rows, higher) != []


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ("", "recall := 1", "recall must be below 1 with an index.* do without"),
        ("", "recall := 0.9999", "must reach recall 0.9999 .* build the index again"),
        ("", "threshold := 0.6", "at threshold 0.6, got one for 0.8 .* build the index again"),
        ("", "tokenizer := 'words'", "tokenizer must be the index's, 'text', got 'words'; leave"),
        ("", "ngram := 3", "ngram must be the index's, 5"),
        ("", "normalize := true", "normalize must be the index's, false"),
        ("", "bands := 9, rows := 6", "bands must be the index's, 18"),
        (
            "INSERT INTO old_index FROM lsh_index('new', id, body, ngram := 2)",
            "",
            "one set of settings, got ngram . and .; build",
        ),
        (
            "INSERT INTO old_index FROM lsh_index('new', id, body, threshold := 0.7)",
            "",
            "one set of settings, got threshold 0.. and 0..; build",
        ),
        ("INSERT INTO old VALUES (-7, '')", "", "without id -7; insert lsh_index"),
        ("UPDATE old SET id = -7 WHERE id = 50", "", "without id -7"),
        ("DELETE FROM old_index", "", "must have every row"),
        ("UPDATE old SET body = upper(body)", "", "source must be what was indexed"),
        ("UPDATE old SET body = 'reused' WHERE id = 199", "", "indexed, got another for id 199"),
        ("INSERT INTO old_index FROM lsh_index('new', id, [id])", "", "got elements '"),
        ("UPDATE old_index SET settings = '{}'", "", "index must name the rows of lsh_index"),
        ("CREATE OR REPLACE TABLE old_index AS FROM old", "", "index must name the rows of"),
        ("CREATE OR REPLACE TABLE old_index AS SELECT 1 AS x", "", "index must name the rows of"),
        ("""UPDATE old_index SET settings = '{"format": 2}'""", "", "upgrade duckdb-minhash"),
    ],
)
def test_misusing_an_index_is_an_error(con, rows, change, options, message):
    con.execute(change)
    with pytest.raises(duckdb.Error, match=f"lsh_duplicates: .*{message}"):
        dropped(rows, f", index := 'old_index', {options}".rstrip(", "))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("lsh_dedup('new', id, body, index := 'old_index')", "index needs against"),
        ("lsh_index('old', id, body, recall := 1)", "recall must be below 1"),
        ("lsh_index('old', id // 2, body)", "id must be unique"),
        ("lsh_index('old', id, 'body')", "write body without"),
        ("lsh_dedup('new', id % 150, body, against := 'old')", "id in against must be unique"),
        ("lsh_join('new', id, [id], 'old', id, body, index := 'old_index')", "their types do"),
    ],
)
def test_slips_with_stored_rows_are_errors(rows, call, message):
    with pytest.raises(duckdb.Error, match=message):
        rows(f"FROM {call}")


def test_of_a_large_table_only_the_candidates_are_kept_and_with_an_index_hashed(con):
    con.execute("""
        CREATE TABLE old AS SELECT i AS id, md5(i::TEXT) || ' of ' || i AS body
        FROM range(30000) t(i);
        CREATE TABLE new AS FROM old WHERE id % 3000 = 0;
        CREATE TABLE old_index AS FROM lsh_index('old', id, body)""")
    for index, hashed in (("", range(30010, 30011)), (", index := 'old_index'", range(20, 30))):
        with (
            mock.patch.object(intake.records, "pieces", wraps=records.pieces) as hashing,
            mock.patch.object(intake.records, "batch_of", wraps=records.batch_of) as keeping,
        ):
            query = f"FROM lsh_duplicates('new', id, body, against := 'old'{index})"
            assert len(con.execute(query).fetchall()) == 10
        assert sum(len(call.args[0]) for call in hashing.call_args_list) in hashed
        assert sum(call.args[2].sum() for call in keeping.call_args_list) < 30
