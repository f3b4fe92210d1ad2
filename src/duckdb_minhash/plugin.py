"""Registering the UDFs and macros on a DuckDB connection."""

import functools
import threading
from pathlib import Path
from typing import Any

import duckdb

from .udfs import checks, joins, routes, scalars, simhash  # noqa: F401  (importing them fills UDFS)
from .udfs.calls import UDFS

# In this order: a scalar macro can call only what exists when it is created.
_SQL_FILES = (
    "sources",
    "minhash",
    "sets",
    "plan",
    "stages",
    "joins",
    "dedup",
    "profile",
    "simhash",
)

_lock = threading.Lock()


@functools.cache
def _macros() -> str:
    package = Path(__file__).parent
    folder = package / "sql"
    if not folder.is_dir():  # an editable install
        folder = package.parents[1] / "sql"
    return "\n".join((folder / f"{name}.sql").read_text("utf-8") for name in _SQL_FILES)


def _create_udfs(connection: Any, names: list[str]) -> None:
    for name in names:
        function, returns, volatile = UDFS[name]
        connection.create_function(
            name,
            function,
            None,
            connection.sqltype(returns),
            type="arrow",
            null_handling="special",
            side_effects=volatile,
        )


def register(connection: Any = None) -> Any:
    """Add the functions and macros to a connection or cursor, and return it.

    Without an argument, that is DuckDB's default connection. Macros are temporary, so each cursor
    needs its own call. Nothing is written to the database, and no setting changes.
    """
    if connection is None:
        connection = duckdb.default_connection()
    with _lock, connection.duplicate() as sibling:
        known = sibling.execute("SELECT list(function_name) FROM duckdb_functions()").fetchall()
        _create_udfs(sibling, sorted(UDFS.keys() - set(known[0][0])))
    connection.execute(_macros())
    return connection


def connect(*arguments: Any, **keywords: Any) -> duckdb.DuckDBPyConnection:
    """`duckdb.connect(...)`, then `register`."""
    return register(duckdb.connect(*arguments, **keywords))
