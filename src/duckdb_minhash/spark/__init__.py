"""The signatures and joins on Apache Spark. docs/spark.md is the manual."""

try:
    import pyspark  # noqa: F401
except ImportError as error:
    raise ImportError("Spark support needs: pip install 'pyspark[sql]>=4.1'") from error

from .contained import contained
from .joins import clusters, dedup, duplicates, join, pairs
from .scalars import register

__all__ = ["clusters", "contained", "dedup", "duplicates", "join", "pairs", "register"]
