"""contained returns the rows of set_contained."""

import random

import pyarrow as pa
import pytest

pytest.importorskip("pyspark")

from duckdb_minhash import MinhashError
from duckdb_minhash import spark as lsh
from duckdb_minhash.spark.storage import PART_BYTES


def texts(seed, count, longest):
    """With copies, rows that have no set, and rows shorter than a run."""
    rng = random.Random(seed)
    words = [rng.choices(["a", "B", "b", "é"], k=rng.randrange(longest)) for _ in range(count)]
    return pa.table(
        {
            "id": [f"k{i}" for i in range(count)],
            "body": [" ".join(row) or None for row in words],
            "items": words,
            "shop": pa.array([rng.choice([None, 1]) for _ in words], ["int32", "int64"][seed % 2]),
        }
    )


@pytest.mark.parametrize(
    ("counts", "budget", "columns", "options", "sql"),
    [
        ((40, 200), None, ("body", "body"), {}, ""),
        ((300, 6), 20_000, ("body", "body"), {"within": "shop"}, ", within := shop"),
        ((30, 60), None, ("items", "body"), {"threshold": 1}, ", threshold := 1"),
    ],
    ids=["a small left table", "a left table in parts", "lists in texts"],
)
def test_contained_gives_duckdbs_rows(spark, con, setting, counts, budget, columns, options, sql):
    if budget:
        setting(PART_BYTES, budget)
        setting("spark.sql.execution.arrow.maxRecordsPerBatch", 20)
    left, right = texts(0, counts[0], 10), texts(1, counts[1], 60)
    frames = map(spark.createDataFrame, (left, right))
    found = lsh.contained(*frames, *columns, id="id", with_text=True, **options)
    con.register("a", left).register("b", right)
    expected = con.sql(f"""
        SELECT found.*, a.{columns[0]} AS left_text, b.{columns[1]} AS right_text
        FROM set_contained('a', id, {columns[0]}, 'b', id, {columns[1]}{sql}) AS found
        JOIN a ON a.id = left_id JOIN b ON b.id = right_id""")
    assert found.columns == expected.columns
    assert sorted(map(tuple, found.collect())) == sorted(rows := expected.fetchall())
    assert len(rows) > 100


def test_an_empty_left_table_is_in_nothing_and_slips_are_errors(spark):
    rows = spark.createDataFrame(texts(0, 9, 9))
    assert lsh.contained(rows.limit(0), rows, "body", id="id").collect() == []
    with pytest.raises(MinhashError, match="contained: threshold must be above 0"):
        lsh.contained(rows, rows, "body", id="id", threshold=50)
    with pytest.raises(MinhashError, match="contained: right_id must be unique"):
        lsh.contained(rows, rows.union(rows), "body", id="id")
