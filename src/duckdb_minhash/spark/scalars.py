"""The scalar functions of Spark SQL."""

from typing import Any

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql.functions import arrow_udf

from ..columns import arguments, arrays, signatures, sketches
from ..columns.arguments import Tokenization, show
from ..columns.sources import Source
from ..defaults import PUBLISHED
from ..errors import MinhashError, blaming
from .columns import sql_type
from .tasks import threads


def _constant(name: str, column: pa.Array | None) -> Any:
    if column is None:
        return None
    if not arrays.is_constant(column):
        first, other = column.unique()[:2].to_pylist()
        raise MinhashError(
            f"{name} must be the same for every row, got {show(first)} and {show(other)}"
        )
    value = column[0].as_py()
    # Spark reads 64.0 as a DECIMAL.
    return float(value) if pa.types.is_decimal(column.type) and value is not None else value


# Spark tells the kind of a UDF from its annotations, so optional arguments are plain arrays too.
def minhash(
    source: pa.Array, k: pa.Array, tokenizer: pa.Array = None, ngram: pa.Array = None
) -> pa.Array:
    with blaming("minhash", "sql"):
        how = Tokenization(_constant("tokenizer", tokenizer), _constant("ngram", ngram), PUBLISHED)
        sets = Source(source, sql_type(source.type), how)
        return sketches.minhash(sets, arguments.signature_length(_constant("k", k)), threads())


def minhash_normalize(text: pa.Array) -> pa.Array:
    with blaming("minhash_normalize"):
        return sketches.normalized(text, sql_type(text.type), threads())


def minhash_similarity(a: pa.Array, b: pa.Array) -> pa.Array:
    with blaming("minhash_similarity"):
        return signatures.similarity(a, b)


def minhash_bands(signature: pa.Array, bands: pa.Array, rows: pa.Array = None) -> pa.Array:
    with blaming("minhash_bands"):
        if (count := _constant("bands", bands)) is None:
            return pa.nulls(len(signature), pa.list_(pa.int64()))
        return signatures.bands(signature, count, _constant("rows", rows))


_RETURNS: dict[Any, str] = {
    minhash: "array<bigint>",
    minhash_normalize: "string",
    minhash_similarity: "double",
    minhash_bands: "array<bigint>",
}


def register(spark: SparkSession) -> SparkSession:
    """Give Spark SQL minhash, minhash_normalize, minhash_similarity and minhash_bands."""
    for function, returns in _RETURNS.items():
        udf = arrow_udf(function, returns)  # type: ignore[call-overload]
        spark.udf.register(function.__name__, udf)
    return spark
