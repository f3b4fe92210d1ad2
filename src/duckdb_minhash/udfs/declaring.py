"""Declaring a UDF, and reading its options."""

import functools
import inspect
import json
from collections.abc import Callable
from typing import Any, NamedTuple

import pyarrow as pa

from ..columns import arrays
from ..columns.arguments import show
from ..errors import MinhashError, blaming, remember

Options = dict[str, Any]


class Udf(NamedTuple):
    function: Callable[..., pa.Array]
    returns: str
    volatile: bool


UDFS: dict[str, Udf] = {}

_parse = functools.lru_cache(256)(json.loads)


def _constant_options(column: pa.Array) -> Options:
    first = _parse(column[0].as_py())
    if not arrays.is_constant(column):
        other = _parse(column.unique()[1].as_py())
        name = next((name for name in first if first[name] != other[name]), "each option")
        raise MinhashError(
            f"{first['function']}: {name} must be the same for every row, "
            f"got {show(first.get(name))} and {show(other.get(name))}"
        )
    return first


def udf(name: str, returns: str, volatile: bool = False) -> Callable[[Any], Any]:
    """List a function in UDFS. DuckDB neither repeats nor moves the calls of a volatile one."""

    def declare(function: Callable[..., pa.Array]) -> Callable[..., pa.Array]:
        def call(*columns: pa.ChunkedArray) -> pa.Array:
            try:
                options = _constant_options(arrays.plain(columns[-1]))
                with blaming(options["function"], "sql"):
                    return function(*map(arrays.plain, columns[:-1]), options)
            except MinhashError as error:
                remember(error)
                raise

        # DuckDB counts the parameters, and would take annotations for SQL types.
        parameters = inspect.signature(function).parameters
        call.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [inspect.Parameter(p, inspect.Parameter.POSITIONAL_OR_KEYWORD) for p in parameters]
        )
        UDFS[name] = Udf(call, returns, volatile)
        return function

    return declare
