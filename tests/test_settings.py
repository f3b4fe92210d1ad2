"""No setting of DuckDB's changes a result, and a table's name means what it does in FROM."""

import gzip

import duckdb
import oracle
import pyarrow as pa
import pytest

import duckdb_minhash

CALLS = [
    "lsh_self_join('t', id, body)",
    "lsh_duplicates('t', id, body, keep_max := score, keep_min := tenant, within := id % 2)",
    "lsh_dedup('t', id, body, against := 'few', index := 'few_index')",
    "lsh_join('t', id::VARCHAR, body, 't', id, body, top := 2)",
    "lsh_clusters('t', id, body)",
    "lsh_profile('t', id, body, sample := 20)",
    "simhash_self_join('t', id, simhash128(body))",
    "(SELECT minhash(body, 2, 'text'), minhash([score::VARIANT], 2) FROM t)",
    "(SELECT set_jaccard(body, 'w1'), minhash_normalize(body) FROM t)",
]
VALUES = {
    "default_order": ["'DESC'"],
    "default_null_order": ["'NULLS_FIRST'", "'SQLite'"],
    "default_collation": ["'nocase'", "'noaccent'"],
    "TimeZone": ["'Pacific/Chatham'"],
    "disabled_optimizers": [
        "'cte_inlining,filter_pushdown,unused_columns'",
        "'common_subexpressions,join_order,build_side_probe_side,statistics_propagation'",
    ],
    "arrow_output_version": [
        "'1.5'; SET produce_arrow_string_view = true; SET arrow_output_list_view = true"
    ],
    "threads": ["1", "32"],
    "temp_directory": ["''"],
}
# They lock the connection or print, and have no bearing on a query.
LEFT_ALONE = ("lock_", "enable_progress", "debug_", "enable_logging", "enable_http_logging")


def results(con):
    return [sorted(con.execute(f"FROM {call}").fetchall(), key=repr) for call in CALLS]


def connect(*changes):
    con = duckdb.connect()
    columns = zip(*oracle.messy_rows(7, 60), strict=True)
    con.register(
        "given", pa.table(dict(zip(("id", "body", "tenant", "score"), columns, strict=True)))
    )
    con.execute("CREATE TABLE t AS FROM given; CREATE TABLE few AS FROM t WHERE id % 4 = 0")
    for change in changes:
        con.execute(f"SET {change}")
    duckdb_minhash.register(con)
    con.execute("CREATE TABLE few_index AS FROM lsh_index('few', id, body)")
    return con


def flipped_switches():
    """A change for each boolean setting that a running database accepts."""
    listed = "SELECT name, value FROM duckdb_settings() WHERE input_type = 'BOOLEAN' ORDER BY name"
    with duckdb.connect() as con:
        for name, value in con.execute(listed).fetchall():
            change = f'"{name}" = {value != "true"}'
            try:
                if not name.startswith(LEFT_ALONE):
                    con.execute(f"SET {change}")
                    yield change
            except duckdb.Error:
                pass


def test_no_switch_changes_a_result():
    """They are flipped many at a time, in groups that have each pair apart at least once."""
    expected, switches = results(connect()), list(flipped_switches())
    assert all(expected) and any("integer_division" in change for change in switches)
    assert results(connect(*switches)) == expected
    for bit in range(len(switches).bit_length()):
        changes = [change for i, change in enumerate(switches) if i >> bit & 1]
        assert results(connect(*changes)) == expected, changes


def test_no_other_setting_changes_a_result():
    expected = results(connect())
    for name, values in VALUES.items():
        for value in values:
            assert results(connect(f"{name} = {value}")) == expected, name


def test_a_name_with_a_schema_reads_that_table(con):
    con.execute("""
        CREATE TABLE docs AS FROM (VALUES (1, 'a'), (2, 'a')) t(id, body);
        CREATE TABLE "it's ""x"".y" AS FROM docs;
        CREATE SCHEMA staging; CREATE TABLE staging.docs AS SELECT id + 10 AS id, body FROM docs""")
    query = "SELECT id_a FROM lsh_self_join(?, id, body)"
    assert con.execute(query, ['"it\'s ""x"".y"']).fetchall() == [(1,)]
    beside = f"WITH docs(id, body) AS (VALUES (21, 'a'), (22, 'a')) {query}"
    con.execute("USE staging")
    for name, first in {"main.docs": 1, "memory.main.docs": 1, "STAGING.docs": 11}.items():
        for sql in (query, beside):
            assert con.execute(sql, [name]).fetchall() == [(first,)], name
    assert con.execute(query, ["docs"]).fetchall() == [(11,)]
    assert con.execute(beside, ["docs"]).fetchall() == [(21,)]
    for name in ("docs WHERE false", "docs' WHERE false --/", '"docs" LIMIT 0'):
        with pytest.raises(duckdb.Error, match="does not exist|No files found"):
            con.execute(query, [name])


@pytest.mark.parametrize(
    "name", ["./a.csv", "a.2026.csv.gz", "it's a.csv", "../x/a.b.csv", "*.csv"]
)
def test_any_path_can_be_a_table(con, tmp_path, monkeypatch, name):
    (tmp_path / "x").mkdir()
    monkeypatch.chdir(tmp_path / "x")
    data = b"id,body\n1,a\n2,a\n"
    (tmp_path / "x" / name.replace("*", "a")).write_bytes(
        gzip.compress(data) if "gz" in name else data
    )
    assert con.execute("FROM lsh_self_join(?, id, body)", [name]).fetchall() == [(1, 2, 1)]
