"""Spark returns the rows that DuckDB returns."""

import datetime
import math
import random

import dedup_cases
import pyarrow as pa
import pytest

pytest.importorskip("pyspark")

from pyspark import TaskContext
from pyspark.sql import functions as F

from duckdb_minhash import spark as lsh
from duckdb_minhash.spark.components import components
from duckdb_minhash.spark.storage import PART_BYTES


def corpus(seed=1, families=60):
    """Chains of edits, with copies, rows that have no set, and NULL and NaN to order by."""
    rng = random.Random(seed)
    bodies = [None, "", "?!", None]
    for _ in range(families):
        words = [f"w{rng.randrange(3000)}" for _ in range(rng.randrange(25, 60))]
        for _ in range(rng.randrange(1, 16)):
            bodies += [" ".join(words)] * rng.choice([1, 1, 1, 2, 4])
            words[rng.randrange(len(words))] = f"w{rng.randrange(3000)}"
    rng.shuffle(bodies)
    ids = rng.sample(range(-5000, 5000), len(bodies))
    return pa.table(
        {
            "id": ids,
            "name": [f"{rng.choice('aZé漢')}{i}" for i in ids],
            "body": bodies,
            "score": [rng.choice([None, math.nan, -0.0, 0.0, 1.5, math.inf]) for _ in ids],
            "label": [rng.choice([None, "a", "B", "é"]) for _ in ids],
            "shop": [rng.choice([None, 1, 1, 2]) for _ in ids],
        }
    )


DOCS = corpus()

CALLS = {
    "pairs": (
        lambda df: lsh.pairs(df, "body", id="id"),
        "FROM lsh_self_join('docs', id, body)",
    ),
    "join": (
        lambda df: lsh.join(
            df.where("id % 2 = 0").withColumn("shop", F.col("shop").cast("int")),
            df.where("id % 3 = 0").withColumnRenamed("body", "text"),
            "body",
            "text",
            id="id",
            right_id="name",
            within="shop",
        ),
        "WITH l AS (FROM docs WHERE id % 2 = 0), r AS (FROM docs WHERE id % 3 = 0)"
        "FROM lsh_join('l', id, body, 'r', name, body, within := shop)",
    ),
    "top": (
        lambda df: lsh.join(df, df, "body", id="id", top=3, threshold=0.7),
        "FROM lsh_join('docs', id, body, 'docs', id, body, top := 3, threshold := 0.7)",
    ),
    "duplicates": (
        lambda df: lsh.duplicates(df, "body", id="name", keep_max="score", keep_min="label"),
        "FROM lsh_duplicates('docs', name, body, keep_max := score, keep_min := label)",
    ),
    "dedup": (
        lambda df: lsh.dedup(df, "body", id="id", within=["shop", "label"]).drop("score"),
        "SELECT * EXCLUDE (score) FROM lsh_dedup('docs', id, body, within := (shop, label))",
    ),
    "exact": (
        lambda df: lsh.pairs(df, "body", id="id", threshold=0.4, recall=1, tokenizer="text"),
        "FROM lsh_self_join('docs', id, body, threshold := 0.4, recall := 1, tokenizer := 'text')",
    ),
    "against": (
        lambda df: lsh.duplicates(
            df.where("id % 3 <> 0"),
            "body",
            id="id",
            against=df.where("id % 3 = 0"),
            keep_max="score",
            threshold=0.5,
            recall=1,
            passage=2,
        ),
        "WITH l AS (FROM docs WHERE id % 3 <> 0), r AS (FROM docs WHERE id % 3 = 0)"
        "FROM lsh_duplicates('l', id, body, against := 'r', keep_max := score, threshold := 0.5,"
        " recall := 1, passage := 2)",
    ),
    "clusters": (
        lambda df: lsh.clusters(df, "body", id="name", ngram=2),
        "FROM lsh_clusters('docs', name, body, ngram := 2)",
    ),
}


def assert_same(frame, con, sql, least=100):
    con.register("docs", DOCS)
    expected = con.sql(sql)
    rows = sorted(expected.fetchall(), key=repr)
    assert frame.columns == expected.columns
    assert sorted(map(tuple, frame.collect()), key=repr) == rows
    assert len(rows) >= least


@pytest.fixture(scope="module")
def docs(spark):
    return spark.createDataFrame(DOCS).localCheckpoint()


@pytest.mark.parametrize("name", CALLS)
def test_a_small_table_gives_duckdbs_rows(docs, con, name):
    call, sql = CALLS[name]
    assert_same(call(docs), con, sql)


@pytest.mark.parametrize("name", CALLS)
def test_a_divided_table_gives_duckdbs_rows(docs, con, setting, name):
    setting(PART_BYTES, 150_000)
    setting("spark.sql.execution.arrow.maxRecordsPerBatch", 100)
    call, sql = CALLS[name]
    assert_same(call(docs.repartition(3, "label")), con, sql)


def test_pairs_are_reported_once_with_more_than_64_bands(docs, con, setting):
    setting("spark.sql.adaptive.enabled", "false")
    setting("spark.sql.execution.arrow.useLargeVarTypes", "true")
    setting(PART_BYTES, 300_000)
    found = lsh.pairs(docs, "body", id="id", threshold=0.3, bands=85, rows=3)
    sql = "FROM lsh_self_join('docs', id, body, threshold := 0.3, bands := 85, rows := 3)"
    assert_same(found, con, sql)


def test_tasks_that_fail_halfway_and_are_retried_change_nothing(
    docs, con, setting, monkeypatch, tmp_path
):
    setting(PART_BYTES, 300_000)
    map_in_arrow = type(docs).mapInArrow

    def failing_once(df, work, schema):
        name = work.func.__name__ if hasattr(work, "func") else "input"

        def flaky(batches):
            for batch in work(batches):
                yield batch
                task = TaskContext.get()
                if task.attemptNumber() == 0 and task.partitionId() == 0:
                    (tmp_path / name).touch()
                    raise OSError("the first attempt fails")

        return map_in_arrow(df, flaky, schema)

    monkeypatch.setattr(type(docs), "mapInArrow", failing_once)
    call, sql = CALLS["duplicates"]
    assert_same(call(docs.mapInArrow(iter, docs.schema)), con, sql)
    failed = {path.name for path in tmp_path.iterdir()}
    assert failed == {"input", "entries", "routes", "matches", "roots"}


def test_signatures_from_spark_join_with_those_from_duckdb(spark, docs, con, setting, tmp_path):
    theirs, ours = tmp_path / "spark", tmp_path / "duckdb.parquet"
    docs.selectExpr("id", "minhash(body, 128, 'words', 2) AS sig").write.parquet(str(theirs))
    con.register("docs", DOCS)
    con.sql("SELECT id, minhash(body, 128, 'words', 2) AS sig FROM docs").write_parquet(str(ours))
    con.read_parquet(f"{theirs}/*.parquet").create_view("theirs")
    con.read_parquet(str(ours)).create_view("ours")
    assert con.sql("FROM theirs EXCEPT FROM ours").fetchall() == []
    setting(PART_BYTES, 1_000_000)
    frames = (spark.read.parquet(str(path)) for path in (theirs, ours))
    assert_same(
        lsh.join(*frames, "sig", id="id", signatures=True),
        con,
        "FROM lsh_join('theirs', id, sig, 'ours', id, sig, signatures := true)",
    )


def test_names_are_not_sql_and_texts_follow_their_ids(spark):
    rows = [(2, [1, 2, 3, 4, 5]), (1, [1, 2, 3, 4]), (3, [9])]
    df = spark.createDataFrame(rows, "a int, b array<int>").toDF("the `key`", "a.b")
    found = lsh.pairs(df, "a.b", id="the `key`", with_text=True).collect()
    assert [row.asDict() for row in found] == [
        {"id_a": 1, "id_b": 2, "similarity": 0.8, "text_a": rows[1][1], "text_b": rows[0][1]}
    ]
    found = lsh.duplicates(df, "a.b", id="the `key`", with_text=True).collect()
    assert [row.asDict() for row in found] == [
        {"id": 2, "duplicate_of": 1, "similarity": 0.8, "text": rows[0][1], "kept_text": rows[1][1]}
    ]


def test_the_two_sides_of_a_join_keep_their_types(spark):
    left = spark.sql("SELECT DATE '2001-02-03' AS id, 'a b' AS body")
    right = spark.sql("SELECT named_struct('n', 1) AS id, array('b', 'a') AS body")
    (row,) = lsh.join(left, right, "body", id="id", with_text=True).collect()
    assert row.asDict(recursive=True) == {
        "left_id": datetime.date(2001, 2, 3),
        "right_id": {"n": 1},
        "similarity": 1.0,
        "left_text": "a b",
        "right_text": ["b", "a"],
    }


@pytest.mark.parametrize("options", [{}, {"passage": 0}, {"normalize": True}], ids=str)
def test_the_right_rows_stay(spark, options):
    cases = {name: x for name, x in dedup_cases.CASES.items() if x[1] == options}
    rows = [(name, i, text) for name, case in cases.items() for i, text in enumerate(case[0])]
    df = spark.createDataFrame(rows, "name string, i int, body string")
    df = df.withColumn("id", F.struct("name", "i"))
    kept = lsh.dedup(df, "body", id="id", within="name", **options).select("name", "i").collect()
    assert sorted(map(tuple, kept)) == sorted((x, i) for x in cases for i in cases[x][2])


def test_an_empty_table_gives_no_rows(docs):
    assert lsh.clusters(docs.limit(0), "body", id="id").collect() == []


def test_dedup_reads_its_input_once(spark):
    fresh = F.udf(lambda: random.getrandbits(62), "long", useArrow=False).asNondeterministic()
    df = spark.range(50).select(fresh().alias("id"), F.lit("all the same").alias("body"))
    assert lsh.dedup(df, "body", id="id").count() == 1


def test_long_chains_are_connected_in_few_turns(spark, setting, monkeypatch):
    setting(PART_BYTES, 64 * 1000)
    counts, count = [], type(spark.range(1)).count
    monkeypatch.setattr(
        type(spark.range(1)), "count", lambda df: counts.append(count(df)) or counts[-1]
    )
    key = "unhex(md5(string({})))".format
    chains = spark.range(6000).where("id % 2000 <> 1999")
    links = chains.selectExpr(f"{key('id')} AS a", f"{key('id + 1')} AS b")
    nodes = spark.range(6000).selectExpr("id", f"{key('id')} AS key")
    found = components(links).join(nodes, "key").groupBy("root")
    spans = found.agg(F.min("id"), F.max("id"), F.count("*")).drop("root").collect()
    assert sorted(map(tuple, spans)) == [(0, 1999, 2000), (2000, 3999, 2000), (4000, 5999, 2000)]
    assert 2 < len(counts) <= 5


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        ("'a b c d e f g h'", 1),
        ("concat(repeat('a b c d e f g h i j k l m n o p q r s t u v w x y z ', 5), id)", 1),
        ("concat('a b c d e f g h ', id)", 100_000),
    ],
    ids=["equal", "nearly equal", "just under the threshold"],
)
def test_rows_of_one_template_are_not_compared_in_pairs(spark, setting, body, kept):
    """Five billion comparisons would not finish."""
    setting(PART_BYTES, 16 << 20)
    df = spark.range(100_000).selectExpr("id", f"{body} AS body")
    assert lsh.duplicates(df, "body", id="id").count() == 100_000 - kept


def test_rows_are_kept_in_the_checkpoint_folder_if_there_is_one(spark, docs, con, tmp_path):
    call, sql = CALLS["pairs"]
    spark.sparkContext.setCheckpointDir(str(tmp_path))
    try:
        found = call(docs)
        assert list(tmp_path.rglob("part-*"))
        assert_same(found, con, sql)
    finally:
        spark.sparkContext.setCheckpointDir(None)
