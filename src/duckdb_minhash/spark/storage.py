"""Keeping a DataFrame that is read more than once, and how much one task may be given."""

import re

from pyspark.errors import PythonException
from pyspark.sql import DataFrame, SparkSession

from ..errors import MinhashError

PART_BYTES = "spark.duckdb_minhash.partBytes"
_USUAL_PART_BYTES = 128 << 20


def part_bytes(spark: SparkSession) -> int:
    text = spark.conf.get(PART_BYTES, None) or str(_USUAL_PART_BYTES)
    if not text.isdecimal() or int(text) == 0:
        raise MinhashError(f"{PART_BYTES} must be a positive number of bytes, got {text!r}")
    return int(text)


def _has_checkpoint_folder(spark: SparkSession) -> bool:
    if spark.conf.get("spark.checkpoint.dir", None):
        return True
    context = getattr(spark, "sparkContext", None)  # Spark Connect has none
    return context is not None and context.getCheckpointDir() is not None


def keep(df: DataFrame) -> DataFrame:
    """Compute `df` now, once. Unlike a cache, Spark frees this when nothing refers to it."""
    try:
        return df.checkpoint() if _has_checkpoint_folder(df.sparkSession) else df.localCheckpoint()
    except PythonException as error:
        if fault := re.search(r"^[\w.]*MinhashError: (.*)", str(error), re.MULTILINE):
            raise MinhashError(fault[1]) from None
        raise
