"""A user's columns: finding them by name, and reading their types."""

from typing import Any

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import DataType

from ..columns.sql_types import SqlType, of_arrow
from ..errors import MinhashError

_OPAQUE = (b"variant", b"geometry", b"geography")


def check_frame(df: Any) -> None:
    if not isinstance(df, DataFrame):
        raise MinhashError(f"the table must be a Spark DataFrame, got {type(df).__name__}")
    if df.isStreaming:
        raise MinhashError("the table must be a batch, got a stream; call this in foreachBatch")


def named(df: DataFrame, argument: str, name: Any) -> Column:
    """The column with this name, in any case if none has it exactly. It is never read as SQL."""
    if not isinstance(name, str):
        raise MinhashError(f"{argument} must be the name of a column, got {name!r}")
    found = [x for x in df.columns if x == name]
    found = found or [x for x in df.columns if x.lower() == name.lower()]
    if len(found) != 1:
        raise MinhashError(
            f"{argument} must name one column, got {name!r}; the columns are {df.columns}"
        )
    return df["`" + found[0].replace("`", "``") + "`"]


def type_of(df: DataFrame, column: Column) -> DataType:
    return df.select(column).schema[0].dataType


def arrow_type(argument: str, kind: DataType) -> pa.DataType:
    try:
        return to_arrow_type(kind)
    except PySparkException:
        raise MinhashError(
            f"{argument} must have a type that Arrow can carry, got {kind.simpleString()}; "
            "cast it to STRING or ARRAY<STRING>"
        ) from None


def _check_transparent(kind: pa.DataType) -> None:
    """Spark sends some types as structs of bytes, in which equal values can differ."""
    for field in map(kind.field, range(kind.num_fields)):
        for name in set(_OPAQUE).intersection(field.metadata or ()):
            raise MinhashError(
                f"cannot hash Spark's {name.decode().upper()} values; "
                "cast them to their type, as in x::STRING or x::ARRAY<STRING>"
            )
        _check_transparent(field.type)


def sql_type(kind: pa.DataType) -> SqlType:
    """The type that DuckDB gives the same values."""
    _check_transparent(kind)
    return of_arrow(kind)
