"""Frames and relations reach the macros with the values and the order that they have."""

import duckdb
import pandas as pd
import polars as pl
import processes
import pyarrow as pa
import pytest

import duckdb_minhash as dm
from duckdb_minhash import MinhashError


def winner(ranks, kind=pa.table, **options):
    """Which of several equal rows stays."""
    table = pa.table({"n": range(len(ranks)), "body": ["same"] * len(ranks), "rank": ranks})
    (kept,) = pa.table(dm.dedup(kind(table), "body", keep_max="rank", **options))["n"].to_pylist()
    return kept


@pytest.fixture(params=["arrow", "pandas", "polars", "relation"])
def kind(request, con):
    kinds = {"pandas": pa.Table.to_pandas, "polars": pl.from_arrow, "relation": con.from_arrow}
    return kinds.get(request.param, pa.table)


def test_text_ranks_as_the_numbers_or_times_that_it_spells(kind):
    assert winner(["9", "10", ""], kind) == 1
    assert winner(["2026-3-31", "2026-10-01", None], kind) == 1
    assert winner(pa.array(["9", "10"]).dictionary_encode(), kind) == 1
    assert winner(["a", "b"], kind) == 1


def test_text_without_a_sure_order_is_refused(kind):
    with pytest.raises(MinhashError, match="^dedup: to rank rows by 'rank', .* got '01.12.2025'"):
        winner(["31.01.2020", "01.12.2025"], kind)


def test_times_rank_alike_in_any_time_zone(con):
    con.execute("SET TimeZone = 'Europe/Berlin'")
    assert winner(["2026-03-29 02:30", "2026-03-29 03:10"], con.from_arrow) == 1


def ordered(indices, labels):
    return pa.DictionaryArray.from_arrays(pa.array(indices, pa.int8()), labels, ordered=True)


def test_an_ordered_dictionary_ranks_in_its_own_order():
    assert winner(ordered([0, None, 1], ["low", "high"])) == 2
    levels = [ordered([1], ["low", "high"]), ordered([1, 0], ["low", "medium", "high"])]
    assert winner(pa.chunked_array(levels)) == 0
    with pytest.raises(MinhashError, match="its categories must have one order"):
        winner(pa.chunked_array([levels[0], ordered([0], ["high", "low"])]))


def test_categories_keep_their_order_when_they_are_also_the_id():
    levels = pd.Categorical(["low", "high"], ["low", "high"], ordered=True)
    frame = pd.DataFrame({"level": levels, "body": "same"})
    found = dm.duplicates(frame, "body", id="level", keep_max="level")
    assert found[["id", "duplicate_of"]].values.tolist() == [["low", "high"]]


@pytest.mark.parametrize("unit", [pa.timestamp("ns", "Asia/Tokyo"), pa.duration("ns")], ids=str)
def test_nanoseconds_rank(unit):
    assert winner(pa.array([1001, 1002], unit)) == 1


def test_zoned_nanoseconds_stay_apart_as_ids_and_scopes():
    times = pa.array([1001, 1002], pa.timestamp("ns", "Asia/Tokyo"))
    table = pa.table({"at": times, "body": ["same"] * 2})
    assert len(dm.dedup(table, "body", within="at")) == 2
    found = dm.pairs(table, "body", id="at")
    assert pa.concat_arrays([*found["id_a"].chunks, *found["id_b"].chunks]) == times


@pytest.mark.parametrize("lossless", [False, True])
def test_a_relation_of_an_unregistered_connection_keeps_every_value(lossless):
    with duckdb.connect(config={"arrow_lossless_conversion": lossless}) as plain:
        relation = plain.sql("""
            SELECT 'row ' || row_number() OVER () AS body, * EXCLUDE (large_enum, medium_enum),
                   [{b: bit, t: time_tz, u: uhugeint, h: hugeint, yes: bool}] AS nested,
                   INTERVAL 3000000 HOUR AS long_wait
            FROM test_all_types()""")
        kept = dm.dedup(relation, "body")
        assert kept.types == relation.types
        spelled = "COLUMNS(*)::VARCHAR"
        assert kept.project(spelled).fetchall() == relation.project(spelled).fetchall()


def test_a_variant_that_cannot_be_copied_is_refused():
    with duckdb.connect() as plain:
        relation = plain.sql("SELECT 'a' AS body, ['101'::BIT::VARIANT] AS v")
        assert dm.pairs(relation, "body").fetchall() == []
        with pytest.raises(MinhashError, match="call register on the relation's own connection"):
            dm.dedup(relation, "body")


@pytest.mark.parametrize("connect", [dm.connect, duckdb.connect])
def test_within_follows_a_columns_collation(connect):
    with connect() as connection:
        connection.execute("""
            CREATE TABLE t (body VARCHAR, loose VARCHAR COLLATE nocase, strict VARCHAR);
            INSERT INTO t VALUES ('same', 'a', 'a'), ('same', 'A', 'A')""")
        found = [dm.dedup(connection.table("t"), "body", within=w) for w in ("loose", "strict")]
        assert [len(kept) for kept in found] == [1, 2]


def test_a_forked_child_can_search_after_its_parent(tmp_path):
    (tmp_path / "a.csv").write_text("body\na\na\nb\n")
    script = f"""
        import os, signal, sys, threading, pyarrow, duckdb_minhash as dm
        def search():
            sources = [pyarrow.table({{"body": list("aab")}}), {str(tmp_path / "a.csv")!r}]
            print([len(dm.dedup(data, "body")) for data in sources], flush=True)
        search()
        other = threading.Thread(target=search); other.start(); other.join()
        if not (child := os.fork()):
            signal.alarm(100)
            search()
            os._exit(0)
        sys.exit(os.waitpid(child, 0)[1] != 0)"""
    assert processes.run(script, prelude="").splitlines() == ["[2, 2]"] * 3
