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


UDFS: dict[str, Udf] = {}

parse_options = functools.lru_cache(256)(json.loads)


def _constant_options(column: pa.Array) -> Options:
    first = parse_options(column[0].as_py())
    if not arrays.is_constant(column):
        other = parse_options(column.unique()[1].as_py())
        name = next((name for name in first if first[name] != other[name]), "each option")
        raise MinhashError(
            f"{first['function']}: {name} must be the same for every row, "
            f"got {show(first.get(name))} and {show(other.get(name))}"
        )
    return first


def declare(name: str, returns: str, function: Callable[..., pa.Array], like: Any = None) -> None:
    """List a function of plain arrays in UDFS. It has the parameters of `like`, or its own."""

    def call(*columns: pa.ChunkedArray) -> pa.Array:
        return function(*map(arrays.plain, columns))

    # DuckDB counts the parameters, and would take their annotations for SQL types.
    parameters = inspect.signature(like or function).parameters.values()
    call.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [p.replace(annotation=p.empty) for p in parameters]
    )
    UDFS[name] = Udf(call, returns)


def udf(name: str, returns: str) -> Callable[[Any], Any]:
    """Declare a UDF whose last parameter is the options of a call."""

    def decorate(function: Callable[..., pa.Array]) -> Callable[..., pa.Array]:
        def call(*columns: pa.Array) -> pa.Array:
            try:
                options = _constant_options(columns[-1])
                with blaming(options["function"], "sql"):
                    return function(*columns[:-1], options)
            except MinhashError as error:
                remember(error)
                raise

        declare(name, returns, call, like=function)
        return function

    return decorate
