"""The joins on Spark: against Spark ML, on a million copies, and the bytes that they shuffle."""

import contextlib
import importlib.util
import os
import sys
import tempfile
import threading
import time
from pathlib import Path

import pyarrow.compute as pc

from .harness import Table, best, database, ratio, text_corpora, texts

THRESHOLD = 0.8
HASH_TABLES = 3  # the fewest with which Spark ML finds 99% of the pairs at the threshold
PATIENCE = 90  # seconds that Spark ML may take

TEMPLATES = {
    "equal": "'a b c d e f g h'",
    "nearly equal": "concat(repeat('a b c d e f g h ', 7), id)",
    "just under the threshold": "concat(repeat('a b c d e f g h ', 4), id)",
}


@contextlib.contextmanager
def session():
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    with tempfile.TemporaryDirectory() as scratch:
        settings = {
            "spark.master": "local[2]",
            "spark.driver.memory": "4g",
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "OFF",
            "spark.local.dir": scratch,
            "spark.sql.warehouse.dir": scratch,
            "spark.sql.shuffle.partitions": "8",
        }
        with SparkSession.builder.config(map=settings).getOrCreate() as spark:
            yield spark, Path(scratch)


def _stored(spark, scratch, path, rows):
    """A corpus's first rows as Parquet for Spark, and as the table docs of a connection."""
    con, copy = database(path), str(scratch / f"{path.stem}-{rows}.parquet")
    con.execute("DELETE FROM docs WHERE id >= ?", [rows])
    con.table("docs").write_parquet(copy)
    return spark.read.parquet(copy).repartition(2).localCheckpoint(), con


def _ids(pairs):
    return set(zip(*(column.to_pylist() for column in pairs.toArrow().columns[:2]), strict=True))


def _our_pairs(df):
    from duckdb_minhash.spark import pairs

    # A higher recall than the default, so as to find at least what Spark ML does.
    return _ids(pairs(df, "body", id="id", threshold=THRESHOLD, tokenizer="ascii", recall=0.9999))


def _spark_ml_pairs(df):
    from pyspark.ml.feature import HashingTF, MinHashLSH, RegexTokenizer

    split = RegexTokenizer(inputCol="body", outputCol="words", pattern=r"\W+", toLowercase=False)
    count = HashingTF(inputCol="words", outputCol="set", numFeatures=1 << 24, binary=True)
    words = split.transform(df.where("body IS NOT NULL")).where("size(words) > 0")
    sets = count.transform(words).select("id", "set")
    model = MinHashLSH(inputCol="set", outputCol="hashes", numHashTables=HASH_TABLES, seed=1)
    found = model.fit(sets).approxSimilarityJoin(sets, sets, 1 - THRESHOLD + 1e-9)
    return _ids(found.selectExpr("datasetA.id AS a", "datasetB.id AS b").where("a < b"))


def _within_patience(spark, work):
    """The seconds that work() took and its result, which is None if it had to be stopped."""
    timer = threading.Timer(PATIENCE, spark.sparkContext.cancelAllJobs)
    start = time.perf_counter()
    timer.start()
    try:
        result = work()
    except Exception:
        if time.perf_counter() - start < PATIENCE:
            raise
        result = None
    finally:
        timer.cancel()
    return time.perf_counter() - start, result


def against_spark_ml(spark, scratch, paths, effort=4e10):
    """Spark ML's work grows as rows * rows * length, so `effort` sets how many rows it gets."""
    columns = ("rows", "pairs", "ours, s", "recall", "Spark ML, s", "recall", "speed-up")
    table = Table("Text to pairs on Spark", "corpus", *columns)
    for path in paths:
        length = pc.mean(pc.binary_length(texts(path))).as_py()
        df, con = _stored(spark, scratch, path, int(round((effort / length) ** 0.5, -2)))
        # With 256 bands of one row, the chance of missing a pair is 0.2 ** 256.
        truth = set(
            con.sql(
                "SELECT id_a, id_b FROM lsh_self_join('docs', id, body, tokenizer := 'ascii',"
                f" threshold := {THRESHOLD}, bands := 256, rows := 1)"
            ).fetchall()
        )

        def recall(found, truth=truth):
            return f"{len(found & truth) / len(truth):.4f}" if truth and found is not None else ""

        _spark_ml_pairs(df.limit(200))  # both start warm
        ours = _our_pairs(df)
        our_time = best(lambda df=df: _our_pairs(df), repeats=3, patience=10)
        seconds, theirs = _within_patience(spark, lambda df=df: _spark_ml_pairs(df))
        over = "over " if theirs is None else ""
        table.row(
            *(path.stem, f"{df.count():,}", f"{len(truth):,}", f"{our_time:.1f}", recall(ours)),
            *(f"{over}{seconds:.1f}", recall(theirs), over + ratio(seconds, our_time)),
        )


def templates(spark, rows=1_000_000):
    from duckdb_minhash.spark import duplicates

    table = Table(f"duplicates of {rows:,} rows of one template on Spark", "rows", "dropped", "s")
    for name, body in TEMPLATES.items():
        df = spark.range(rows).selectExpr("id", f"{body} AS body")
        start = time.perf_counter()
        dropped = duplicates(df, "body", id="id").count()
        table.row(name, f"{dropped:,}", f"{time.perf_counter() - start:.1f}")


def _shuffled(spark):
    context = spark.sparkContext._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    return context.statusStore().executorSummary("driver").totalShuffleWrite()


def shuffle_bytes(spark, scratch, paths, part_bytes=2 << 20):
    """Parts are made small, so that these corpora take the path of a large table."""
    from duckdb_minhash import spark as lsh
    from duckdb_minhash.spark.storage import PART_BYTES

    functions = (lsh.pairs, lsh.clusters, lsh.duplicates)
    names = (function.__name__ for function in functions)
    table = Table("Shuffle bytes written per document", "corpus", "rows", "text", *names)
    spark.conf.set(PART_BYTES, str(part_bytes))
    for path in paths:
        df, con = _stored(spark, scratch, path, 100_000)
        rows, length = con.sql("SELECT count(*), avg(strlen(body)) FROM docs").fetchall()[0]
        written = []
        for function in functions:
            before = _shuffled(spark)
            function(df, "body", id="id").write.format("noop").mode("overwrite").save()
            written.append(f"{(_shuffled(spark) - before) / rows:,.0f}")
        table.row(path.stem, f"{rows:,}", f"{length:,.0f}", *written)
    spark.conf.unset(PART_BYTES)


def largest(folder):
    return sorted(text_corpora(folder).values(), key=lambda path: -path.stat().st_size)[:2]


def run(folder):
    if not importlib.util.find_spec("pyspark"):
        print("\nThe Spark suite needs: pip install 'duckdb-minhash[spark]'")
        return
    with session() as (spark, scratch):
        against_spark_ml(spark, scratch, largest(folder))
        shuffle_bytes(spark, scratch, largest(folder))
        templates(spark)
