"""Bad input to a join raises MinhashError on the driver, from the call itself."""

import subprocess
import sys

import pytest

pytest.importorskip("pyspark")

from duckdb_minhash import MinhashError
from duckdb_minhash import spark as lsh
from duckdb_minhash.spark.storage import PART_BYTES


@pytest.fixture(scope="module")
def df(spark):
    return spark.range(0, 4, 1, 1).selectExpr(
        "id",
        "'a b' AS body",
        "id DIV 3 AS repeated",
        "nullif(id, 2) AS gappy",
        "array(xxhash64(id), xxhash64(id, 1)) AS sig",
        "array_repeat(id, int(id) + 1) AS ragged",
        "array(id, NULL) AS holed",
        "parse_json('[1]') AS variant",
        "collate('a', 'UTF8_LCASE') AS collated",
    )


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("body", {"id": "repeated"}, "id must be unique, got 0 in 3 rows"),
        ("body", {"id": "gappy"}, "id cannot be NULL, got NULL in 1 rows"),
        ("body", {"id": None}, "id must be the name of a column, got None"),
        ("lower(body)", {}, r"column must name one column, got 'lower\(body\)'"),
        ("body", {"keep_max": "age"}, "keep_max must name one column, got 'age'"),
        ("body", {"threshold": 80}, "threshold must be above 0 and at most 1, got 80"),
        ("id", {}, "source must be text, .* got BIGINT"),
        ("variant", {}, "cannot hash Spark's VARIANT values"),
        ("body", {"within": "collated"}, "within cannot have a collation"),
        ("sig", {}, "source looks like signatures"),
        ("sig", {"ngram": 2}, "ngram := 2 applies only to text"),
        ("body", {"signatures": True}, r"a signature must be a BIGINT\[\], got VARCHAR"),
        ("ragged", {"signatures": True}, "signatures must have the same length, got 1 and 4"),
        ("holed", {"signatures": True}, "a signature cannot hold NULL"),
    ],
)
def test_a_slip_names_the_function_the_rule_and_the_value(df, column, options, message):
    with pytest.raises(MinhashError, match=f"^duplicates: {message}"):
        lsh.duplicates(df, column, **{"id": "id", **options})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"right_id": "repeated"}, "right_id must be unique, got 0 in 3 rows"),
        ({"right_column": "ragged"}, "elements match only if their types do"),
        ({"top": 0}, "top must be between 1 and"),
    ],
)
def test_a_join_checks_both_tables(df, options, message):
    with pytest.raises(MinhashError, match=f"^join: {message}"):
        lsh.join(df, df, "body", id="id", **options)


def test_within_cannot_be_text_on_one_side_only(df):
    texts = df.withColumn("repeated", df["repeated"].cast("double").cast("string"))
    with pytest.raises(
        MinhashError, match="^join: within must be text on both sides or on neither"
    ):
        lsh.join(df, texts, "body", id="id", within="repeated")


def test_only_a_batch_dataframe_is_a_table(spark):
    with pytest.raises(MinhashError, match="^dedup: the table must be a Spark DataFrame, got str"):
        lsh.dedup("docs", "body", id="id")
    with pytest.raises(MinhashError, match="^dedup: the table must be a batch, got a stream"):
        lsh.dedup(spark.readStream.format("rate").load(), "value", id="value")


def test_the_size_of_a_part_is_a_number(df, setting):
    setting(PART_BYTES, "lots")
    with pytest.raises(MinhashError, match="positive number of bytes, got 'lots'"):
        lsh.pairs(df, "body", id="id")


def test_executors_do_not_load_duckdb():
    code = "import sys, duckdb_minhash.spark; assert 'duckdb' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
