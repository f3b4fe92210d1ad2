"""One test for each trick of sql/internal/workarounds.sql, which fails when DuckDB changes."""

import itertools
import re
from unittest import mock

import duckdb
import pyarrow as pa
import pytest

from duckdb_minhash import register
from duckdb_minhash.joins.intake import Intake
from duckdb_minhash.udfs import running, slips, stages


@pytest.fixture
def rows(con):
    con.execute("""CREATE TABLE t AS SELECT i AS id, 'w' || i // 2 AS body FROM range(6) t(i);
                   CREATE TABLE u AS SELECT id + 10 AS id, body FROM t""")
    return lambda sql: sorted(con.execute(sql).fetchall())


@pytest.fixture
def batches(monkeypatch):
    """The number of rows in each batch that a job is fed."""
    sizes, feed = [], Intake.feed
    monkeypatch.setattr(
        Intake, "feed", lambda x, *given: sizes.append(len(given[0])) or feed(x, *given)
    )
    return sizes


def test_the_text_of_an_expression_can_be_read(rows):
    texts = "json_object('x', alias(body), 'y', alias('a'))"
    assert rows(f"SELECT DISTINCT {texts} AS z FROM t") == [("""{"x":"body","y":"'a'"}""",)]
    sizes = "_minhash_column_bytes(body) AS x, _minhash_column_bytes(lower(body)) AS y"
    assert rows(f"SELECT DISTINCT {sizes} FROM t") == [(2, None)]


@pytest.mark.parametrize(("source", "asks"), [("lower(body)", False), ("body || 'x'", True)])
def test_python_looks_for_a_slip_only_where_one_can_be(rows, source, asks):
    with mock.patch.object(slips, "parse_options", wraps=slips.parse_options) as looking:
        assert len(rows(f"FROM lsh_dedup('t', id, {source})")) == 3
    assert looking.called == asks


def test_a_source_of_a_type_that_is_known_late_gets_its_overload(rows):
    query = "SELECT minhash(max(v), 4) = minhash('w2', 4) FROM (SELECT max(body)::VARIANT v FROM t)"
    assert rows(query.replace("max(v)", "any_value(v)")) == [(True,)]


def test_padding_gives_long_texts_calls_of_their_own(con, rows):
    con.create_function(
        "batch", lambda x: pa.array([len(x)] * len(x)), ["INTEGER"], "BIGINT", type="arrow"
    )
    query = (
        "SELECT max(list_transform(range(id, id + 2048), lambda x: batch(x::INTEGER))[1]) FROM t"
    )
    assert rows(query) == [(2048,)]
    long = "WITH l AS MATERIALIZED (SELECT id, repeat(body || ' ', 500000) AS s FROM t)"
    assert rows(f"{long} SELECT id FROM lsh_dedup('l', id, s)") == [(0,), (2,), (4,)]


def test_dedup_never_hashes_the_whole_table(con, rows):
    ((_, plan),) = rows("EXPLAIN (FORMAT JSON) FROM lsh_dedup('t', id, body)")
    assert "MARK" in plan and "RIGHT_ANTI" not in plan


def test_query_table_still_drops_the_schema(rows):
    assert rows("WITH t AS (SELECT 'cte') FROM query_table('main.t')") == [("cte",)]


@pytest.mark.parametrize(
    "inner",
    [
        "SELECT id FROM lsh_duplicates('t', id, body)",
        "SELECT id FROM lsh_duplicates('t', id, body, keep_min := id)",
        "SELECT id + 1 AS id FROM lsh_dedup('t', id, body)",
        "SELECT id_b AS id FROM lsh_self_join('t', id, body)",
        "SELECT left_id AS id FROM lsh_join('t', id, body, 'u', id, body) WHERE left_id % 2",
        "SELECT id FROM lsh_clusters('t', id, body) WHERE id > cluster",
        "SELECT unnest([1, copies, 5]) AS id FROM lsh_profile('t', id, body)",
        "SELECT id FROM lsh_index('t', id, body) WHERE id % 2",
        "SELECT id_b AS id FROM simhash_self_join('t', id, simhash(body), distance := 0)",
    ],
)
def test_a_correlated_subquery_runs_a_macro_once(con, rows, batches, inner):
    con.execute(f"CREATE TEMP VIEW found AS {inner}")
    for source in (f"({inner})", "found"):
        kept = rows(f"SELECT id FROM t WHERE NOT EXISTS (FROM {source} d WHERE d.id = t.id)")
        assert kept == [(0,), (2,), (4,)]
        beside = rows(f"SELECT DISTINCT t.id FROM t, LATERAL (FROM {source} d WHERE d.id = t.id)")
        assert beside == [(1,), (3,), (5,)]
    assert set(batches) <= {6} and len(batches) <= 8


def test_a_call_that_depends_on_an_outer_row_says_what_to_write(rows):
    with pytest.raises(duckdb.Error, match="lsh_self_join: .* outer row.* write it in a CTE"):
        rows("FROM t, LATERAL (FROM lsh_self_join('u', id, body, threshold := 1 / (t.id + 1)))")


def test_equal_calls_are_jobs_of_their_own_and_a_prepared_one_runs_again(con, rows):
    call = "SELECT id_a FROM lsh_self_join('{}', id, body)".format
    both = rows(" UNION ALL ".join(map(call, "tut")))
    assert both == [(i,) for i in (0, 0, 2, 2, 4, 4, 10, 12, 14)]
    con.execute(f"PREPARE pairs AS {call('t')}; EXECUTE pairs; DELETE FROM t WHERE id = 0")
    assert rows("EXECUTE pairs") == [(2,), (4,)]


def test_a_long_search_returns_to_duckdb_between_steps(rows, monkeypatch):
    work, calls = stages.running.Job.work, itertools.count()
    monkeypatch.setattr(
        stages.running.Job, "work", lambda job, _: next(calls) > 100 and work(job, 1)
    )
    assert len(rows("FROM lsh_self_join('t', id, body)")) == 3
    assert next(calls) == 130  # the start, 128 steps and the finish


def test_a_recursive_query_can_read_a_result_again(rows):
    chain = "t AS (SELECT i, range(i, i + 10) AS s FROM range(5) t(i))"
    step = "SELECT id_b FROM r JOIN lsh_self_join('t', i, s, recall := 1) ON id_a = n"
    found = rows(f"WITH RECURSIVE {chain}, r(n) AS (SELECT 0 UNION {step}) FROM r")
    assert found == [(i,) for i in range(5)]


def test_a_macro_over_a_recursive_table_gives_no_stale_result(rows):
    step = "SELECT id + 1, 'a' FROM {}('r', id, s) WHERE id < 3"
    query = f"WITH RECURSIVE r(id, s) AS (SELECT 0, 'a' UNION ALL {step}) SELECT id FROM r".format
    assert rows(query("lsh_dedup")) == [(0,), (1,), (2,), (3,)]
    with pytest.raises(duckdb.InvalidInputException, match="run each step as a query of its own"):
        rows(query("lsh_clusters"))  # for which DuckDB keeps one job through all the steps


def test_jobs_do_not_pile_up(con, rows):
    running.JOBS.clear()
    rows("EXPLAIN FROM lsh_dedup('t', id, body)")
    with pytest.raises(duckdb.Error, match="unique"):
        rows("FROM lsh_dedup('t', id // 2, body)")
    assert not running.JOBS
    for _ in range(3):
        with pytest.raises(duckdb.Error, match="Conversion"):
            rows("FROM lsh_self_join('t', id, body::INTEGER::VARCHAR)")
    many = "WITH m AS (SELECT i, 'x' AS s FROM range(3000) t(i)) FROM lsh_self_join('m', i, s)"
    assert len(rows(f"{many} LIMIT 5")) == 5
    assert len(rows("FROM lsh_dedup('t', id, body)")) == 3
    assert [left.job.tables for left in running.JOBS.values()] == [[]]  # a result, without records
    con.execute("BEGIN")
    for _ in range(25):
        rows("FROM lsh_self_join('t', id, body)")
    assert len(running.JOBS) == 17
    running.JOBS.clear()
    register(con.cursor()).execute("FROM lsh_self_join('t', id, body)").fetchall()
    assert not running.JOBS


def test_an_absent_option_leaves_its_stages_out_of_the_plan(rows):
    for key, ranks in (("id", False), ("body || id", True)):
        ((_, plan),) = rows(f"EXPLAIN (FORMAT JSON) FROM lsh_self_join('t', {key}, body)")
        assert ('"WINDOW"' in plan) == ranks


@pytest.mark.parametrize("key", ["id", "body || id"])
@pytest.mark.parametrize("macro", ["lsh_self_join", "lsh_clusters", "set_neighbors", "lsh_index"])
def test_the_ids_are_hashed_and_a_result_streams(rows, macro, key):
    ((_, plan),) = rows(f"EXPLAIN (FORMAT JSON) FROM {macro}('t', {key}, body)")
    assert not re.search(r'"RIGHT",\s*"Conditions": "label', plan)
