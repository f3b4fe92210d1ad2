import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import duckdb_minhash as dm
from duckdb_minhash import MinhashError

TEXT = "the river path between the old mill and the stone bridge is closed until the end of April"
NEAR = TEXT.replace("April", "May")
LOOSE = 0.6  # dedup gives these two 17 / 27
OTHER = "garden waste is collected every second Thursday"
ODD = 'it\'s "the" body; --'
DATA = {"select": [30, 20, 10, 40], ODD: [TEXT, OTHER, NEAR, None], "rowid": [1, 1, 2, 2]}
KINDS = {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.Table,
    "relation": duckdb.DuckDBPyRelation,
    "unregistered": duckdb.DuckDBPyRelation,
    "path": duckdb.DuckDBPyRelation,
}


def rows(result):
    if isinstance(result, duckdb.DuckDBPyRelation):
        return result.fetchall()
    table = pa.table(result.collect() if isinstance(result, pl.LazyFrame) else result)
    return [tuple(row.values()) for row in table.to_pylist()]


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    path = tmp_path_factory.mktemp("frames") / "it's.v1.parquet"
    pl.DataFrame(DATA).write_parquet(path)
    with dm.connect() as registered, duckdb.connect() as plain:
        yield {
            "pandas": pd.DataFrame(DATA),
            "polars": pl.DataFrame(DATA),
            "lazy": pl.LazyFrame(DATA),
            "arrow": pa.table(DATA),
            "relation": registered.from_arrow(pa.table(DATA)),
            "unregistered": plain.from_arrow(pa.table(DATA)),
            "path": path,
        }.get


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_table_comes_back_as_that_kind(make, kind):
    data = make(kind)
    found, kept = (
        dm.pairs(data, ODD, with_text=True),
        dm.dedup(data, ODD, id="select", threshold=LOOSE),
    )
    assert isinstance(found, KINDS[kind]) and isinstance(kept, KINDS[kind])
    assert rows(found) == [(0, 2, 0.875, TEXT, NEAR)]
    assert [row[:3] for row in rows(kept)] == [(20, OTHER, 1), (10, NEAR, 2), (40, None, 2)]


@pytest.mark.parametrize(
    "left, right", [("pandas", "relation"), ("relation", "polars"), ("relation", "relation")]
)
def test_join_takes_tables_of_different_kinds(make, left, right):
    found = dm.join(make(left), make(right), ODD, right_id="select", top=1)
    assert isinstance(found, KINDS[left])
    assert rows(found) == [(0, 30, 1), (1, 20, 1), (2, 10, 1)]


def test_options_reach_the_macros(make):
    data = make("arrow")
    assert rows(dm.pairs(data, ODD, threshold=0.9)) == []
    assert rows(dm.pairs(data, ODD, within=["rowid", "select"])) == []
    assert rows(dm.duplicates(data, ODD, keep_max="rowid", ngram=1)) == [(0, 2, 17 / 19)]
    assert rows(dm.clusters(data, ODD, id="select"))[:3] == [(30, 10, 2), (20, 20, 1), (10, 10, 2)]
    assert rows(dm.profile(data, ODD))[0][:2] == (4, 1)


def test_dedup_keeps_a_pandas_index_and_columns_that_duckdb_cannot_hold():
    frame = pd.DataFrame(
        {
            0: pd.Categorical([TEXT, NEAR, None, OTHER]),
            "thing": [object(), 1, "a", 2j],
            "count": pd.array([1, None, 3, None], "Int8"),
        },
        index=pd.Index(list("zzab"), name="label"),
    )
    pd.testing.assert_frame_equal(dm.dedup(frame, 0, threshold=LOOSE), frame.iloc[[0, 2, 3]])
    assert frame.assign(group=dm.clusters(frame, 0)["cluster"])["group"].tolist() == [0, 0, 2, 3]


@pytest.mark.parametrize("values", [[], [float("nan")] * 2, [None, "", float("nan")]])
def test_missing_texts_stay(values):
    frame = pd.DataFrame({"body": values})
    pd.testing.assert_frame_equal(dm.dedup(frame, "body"), frame)


def test_nan_ranks_last_and_ordered_categories_rank_in_their_order():
    scored = pl.DataFrame({"body": [TEXT, NEAR], "score": [float("nan"), 1.0]})
    assert dm.dedup(scored, "body", keep_max="score", threshold=LOOSE)["body"].to_list() == [NEAR]
    levels = ["low", "high"]
    for frame in (
        scored.with_columns(score=pl.Series(levels, dtype=pl.Enum(levels))),
        scored.to_pandas().assign(score=pd.Categorical(levels, levels, ordered=True)),
    ):
        assert dm.dedup(frame, "body", keep_max="score", threshold=LOOSE)["body"].to_list() == [
            NEAR
        ]


def test_arrow_views_and_lists_are_read():
    table = pa.table({"tags": [[1, 2], [2, 1], [3]], "s": pa.array(list("aab"), pa.string_view())})
    for column in table.column_names:
        assert rows(dm.dedup(table, column)) == [([1, 2], "a"), ([3], "b")]


def test_a_relation_stays_on_its_connection_and_keeps_its_types(con):
    con.execute("BEGIN; CREATE TABLE t AS SELECT uuid() AS u, '\"a b\"'::JSON AS j FROM range(3)")
    assert dm.pairs(con.table("t"), "j").fetchall()[0] == (0, 1, 1)
    kept = dm.dedup(con.table("t"), "j")
    assert kept.types == con.table("t").types
    assert con.sql("SELECT count(*) FROM t JOIN kept USING (u)").fetchall() == [(1,)]


def test_only_a_result_is_left_on_the_connection(con):
    dm.dedup(con.sql("SELECT 'a' AS body"), "body")
    with pytest.raises(MinhashError):
        dm.dedup(con.sql("SELECT 'a' AS body"), "body", threshold=80)
    assert len(con.sql("SHOW ALL TABLES").fetchall()) == 1


def test_positions_hold_in_a_table_of_several_row_groups(con):
    relation = con.sql("SELECT i, 'n' || (i % 130000) AS body FROM range(130100) t(i)")
    assert rows(dm.duplicates(relation, "body")) == [(130000 + i, i, 1) for i in range(100)]


def test_threads_can_search_at_once(make):
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda _: rows(dm.pairs(make("arrow"), ODD)), range(4))
    assert list(found) == [[(0, 2, 0.875)]] * 4


@pytest.mark.parametrize(
    "data, column, options, message",
    [
        (DATA, ODD, {}, "data must be .* got dict$"),
        (pa.table(DATA), "lower(x)", {}, "column must name .* the columns are 'select', "),
        (pd.DataFrame([["a", "b"]], columns=["x", "x"]), "x", {}, "column must name exactly one"),
        (pd.DataFrame({"x": ["a", 1]}), "x", {}, "column 'x' must hold values of one type"),
        (pa.table(DATA), ODD, {"id": "rowid"}, "id must be unique, got 1 in 2 rows; .* rows$"),
        (pa.table(DATA), ODD, {"threshold": 80}, "threshold must be .* write 0.8$"),
        (pa.table(DATA), ODD, {"tokenizer": "')"}, "tokenizer must be"),
        (pa.table(DATA), "select", {}, "source must be text"),
        ("missing.csv", "body", {}, "a path must name a file"),
    ],
)
def test_bad_input_is_an_error_of_the_function_called(data, column, options, message):
    with pytest.raises(MinhashError, match=f"^dedup: {message}"):
        dm.dedup(data, column, **options)


def test_neither_pandas_nor_polars_is_needed():
    code = """
import sys
class Absent:
    def find_spec(self, name, path=None, target=None):
        if name in ("pandas", "polars", "matplotlib"):
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent())
import pyarrow
from duckdb_minhash import *
assert len(dedup(pyarrow.table({"body": ["a", "a"]}), "body")) == 1
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_list_of_columns_is_one_text_without_its_missing_values():
    frame = pd.DataFrame(
        {
            "name": ["Ada Byron", "Ada", "Ada Byron", None],
            "more": [None, "Byron", "", None],
            "zip": [1815, 1815, None, None],
        }
    )
    found = dm.pairs(frame, ["name", "more", "zip"], threshold=0.5, with_text=True)
    assert rows(found)[:2] == [
        (0, 1, 1, "Ada Byron 1815", "Ada Byron 1815"),
        (0, 2, 2 / 3, "Ada Byron 1815", "Ada Byron"),
    ]
    assert dm.dedup(frame, ["name", "more", "zip"]).index.tolist() == [0, 2, 3]
