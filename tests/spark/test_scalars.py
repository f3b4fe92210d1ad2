"""Spark SQL's functions give the pinned values."""

import json

import pyarrow as pa
import pytest
from pages import ROOT

pytest.importorskip("pyspark")

from pyspark.errors import PythonException

VECTORS = json.loads((ROOT / "vectors/vectors.json").read_text("utf-8"))

# The cases of vectors.json whose types Spark has, in Spark SQL.
ELEMENTS = {
    "VARCHAR": "array('a b', '', 'é')",
    "NULL": "array('a', NULL)",
    "BOOLEAN": "array(true, false)",
    "TINYINT": "array(-128Y, 1Y)",
    "SMALLINT": "array(-32768S, 1S)",
    "INTEGER": "array(int(-2147483648), 1)",
    "BIGINT": "array(-9223372036854775808L, 1L)",
    "FLOAT": "array(1.5F, -0.0F, float('nan'))",
    "DOUBLE": "array(0.1D, -0.0D, double('-inf'), double('nan'))",
    "DECIMAL": "array(-1.50, 100, 0, 0.05)",
    "BLOB": "array(X'61FF', X'')",
    "TIMESTAMPTZ": "array(TIMESTAMP '2001-02-03 04:05:06+01')",
    "INTERVAL": "array(INTERVAL 30 DAYS, INTERVAL -25 HOURS)",
    "only NULL": "array(NULL)",
    "LIST": "array(array(1, NULL), array(), NULL)",
    "MAP": "array(map('b', NULL, 'a', 1), map())",
}


def values(spark, expressions):
    return list(spark.range(0, 1, 1, 1).selectExpr(*expressions).collect()[0])


def test_texts_have_the_pinned_signatures(spark):
    cases = VECTORS["texts"]
    texts = list({case["text"] for case in cases})
    options = list({(case["tokenizer"], case["ngram"]) for case in cases})
    calls = [f"minhash(text, 8, '{tokenizer}', ngram => {n})" for tokenizer, n in options]
    df = spark.createDataFrame(pa.table({"text": texts})).selectExpr("text", *calls)
    found = {text: dict(zip(options, rest, strict=True)) for text, *rest in df.collect()}
    for case in cases:
        assert found[case["text"]][case["tokenizer"], case["ngram"]] == case["signature"], case


def test_elements_have_the_pinned_signatures(spark, setting):
    setting("spark.sql.session.timeZone", "Asia/Tokyo")
    pinned = {case["name"]: case["signature"] for case in VECTORS["elements"]}
    found = values(spark, [f"minhash({sql}, 8)" for sql in ELEMENTS.values()])
    assert dict(zip(ELEMENTS, found, strict=True)) == {name: pinned[name] for name in ELEMENTS}


def test_bands_have_the_pinned_keys(spark):
    calls = [
        "minhash_bands(array({}), {bands}, {rows})".format(
            ", ".join(f"{word}L" for word in case["signature"]), **case
        )
        for case in VECTORS["bands"]
    ]
    assert values(spark, calls) == [case["keys"] for case in VECTORS["bands"]]


def test_defaults_and_nulls_are_those_of_duckdb(spark, value):
    same = [
        "minhash('é the quick brown fox', 8)",
        "minhash('a', 128 / 2)",
        "minhash(NULL, 8)",
        "minhash('?!', 8)",
        "minhash('é the quick brown fox', 128, 'text')",
        "minhash_normalize('É the  Quick')",
        "minhash_similarity(minhash('a b c', 64), minhash('a b d', 64))",
        "minhash_similarity(minhash('a', 4), NULL)",
        "minhash_bands(minhash('a b c', 64), 16)",
        "minhash_bands(minhash('a b c', 64), NULL)",
    ]
    spelled = {
        "array(DATE '1969-12-31')": "[DATE '1969-12-31']",
        "array(TIMESTAMP_NTZ '2001-02-03 04:05:06')": "[TIMESTAMP '2001-02-03 04:05:06']",
        "array(named_struct('b', 'x', 'a', 1), NULL)": "[{a: 1, b: 'x'}, NULL]",
    }
    found = values(spark, [*same, *(f"minhash({x}, 8)" for x in spelled)])
    assert found == [*map(value, same), *(value(f"minhash({x}, 8)") for x in spelled.values())]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("minhash('a', 300)", "minhash: k must be between 1 and 256, got 300"),
        ("minhash('a', id + 1)", "minhash: k must be the same for every row, got 1 and 2"),
        ("minhash(id, 8)", "minhash: source must be text, .* got BIGINT"),
        ("minhash(parse_json('[1]'), 8)", "minhash: cannot hash Spark's VARIANT values"),
        ("minhash(array(parse_json('1')), 8)", "minhash: cannot hash Spark's VARIANT values"),
    ],
)
def test_bad_arguments_are_errors(spark, call, message):
    with pytest.raises(PythonException, match=message):
        spark.range(0, 2, 1, 1).selectExpr(call).collect()
