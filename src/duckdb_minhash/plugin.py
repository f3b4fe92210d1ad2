"""Registering the UDFs and macros on a DuckDB connection."""

import contextlib
import functools
import secrets
import threading
import weakref
from importlib import resources
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from .errors import MinhashError
from .udfs import fetching, hamming, running, scalars, set_tasks, slips, stored_index  # noqa: F401  (they fill UDFS)
from .udfs.declaring import UDFS

# In this order: a scalar macro can call only what exists when it is created.
_SQL_FILES = (
    "internal/sources",
    "internal/workarounds",
    "internal/stages",
    "minhash",
    "sets",
    "plan",
    "index",
    "joins",
    "dedup",
    "profile",
    "search",
    "simhash",
)

# By the name that _lsh_connection() gives, since a relation does not tell its connection.
REGISTERED: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()

_lock = threading.Lock()


@functools.cache
def _macros() -> str:
    folder = resources.files(__package__) / "sql"
    if not folder.is_dir():  # an editable install
        folder = Path(__file__).parents[2] / "sql"
    return "\n".join(folder.joinpath(f"{name}.sql").read_text("utf-8") for name in _SQL_FILES)


@functools.cache
def _reuse_freed_buffers() -> None:
    """Let each batch's Arrow buffers come from the last one's, without page faults.

    glibc hands a freed block back to the system unless it has seen a larger one freed.
    """
    np.empty(30 << 20, np.uint8)


def _missing_udfs(connection: Any) -> list[str]:
    query = "SELECT function_name FROM duckdb_functions() WHERE function_name[1] = '_'"
    return sorted(UDFS.keys() - {name for (name,) in connection.execute(query).fetchall()})


def _in_transaction(connection: Any) -> bool:
    first, second = (connection.execute("SELECT txid_current()").fetchall() for _ in range(2))
    return first == second


def _create_udfs(connection: Any, names: list[str]) -> None:
    for name in names:
        function, returns = UDFS[name]
        connection.create_function(
            name,
            function,
            None,
            connection.sqltype(returns),
            type="arrow",
            null_handling="special",
        )


def _create_in_transaction(connection: Any, names: list[str]) -> None:
    """An open transaction sees only its own new functions, and loses them if it rolls back."""
    if _missing_udfs(connection) == names:  # or else they were made after it began
        with contextlib.suppress(duckdb.NotImplementedException):  # it lost them once already
            return _create_udfs(connection, names)
    raise MinhashError(
        "register: this open transaction cannot see the functions; commit or roll back, "
        "then register"
    )


def register(connection: Any = None) -> Any:
    """Add the functions and macros to a connection or cursor, and return it.

    Without an argument, that is DuckDB's default connection. Macros are temporary, so each cursor
    needs its own call, and a rollback undoes a call made inside the transaction. Nothing is written
    to the database, and no setting changes.
    """
    if connection is None:
        connection = duckdb.default_connection()
    _reuse_freed_buffers()
    with _lock, connection.duplicate() as sibling:
        missing = _missing_udfs(sibling)
        if _in_transaction(connection):
            _create_in_transaction(connection, missing)
        else:
            _create_udfs(sibling, missing)
    name = secrets.token_hex(8)
    if isinstance(connection, duckdb.DuckDBPyConnection):
        REGISTERED[name] = connection
        weakref.finalize(connection, running.forget, name)
    own = f"CREATE OR REPLACE TEMP MACRO _lsh_connection() AS '{name}';"
    connection.execute(own + _macros()).fetchall()
    return connection


def connect(*arguments: Any, **keywords: Any) -> duckdb.DuckDBPyConnection:
    """`duckdb.connect(...)`, then `register`."""
    return register(duckdb.connect(*arguments, **keywords))
