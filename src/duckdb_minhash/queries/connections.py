"""Which connection a frame function runs on. One connection serves one thread at a time."""

import ctypes
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import duckdb

from ..plugin import REGISTERED, connect, register
from .workspace import Workspace


class _Connections:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.opened: list[Any] = []
        self.idle: list[Any] = []  # kept for the next frame, since registering takes a moment
        self.callers: weakref.WeakSet[threading.Thread] = weakref.WeakSet()
        self.default_user = threading.main_thread()


_own = _Connections()


def _start_afresh() -> None:
    """A forked child must never close what it inherited: that waits for threads it has not got."""
    global _own
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(_own))
    _own = _Connections()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


@contextmanager
def private() -> Iterator[Workspace]:
    """A connection of our own, with our own settings."""
    try:
        connection = _own.idle.pop()
    except IndexError:
        _own.opened.append(connection := connect())
        connection.execute("SET TimeZone = 'UTC'")
        with suppress(duckdb.InvalidInputException):  # in Jupyter without ipywidgets, it has no bar
            connection.execute("SET enable_progress_bar = false")
    try:
        with Workspace(connection) as workspace:
            yield workspace
    finally:
        _own.idle.append(connection)


def _may_use_default() -> bool:
    """A result stays on its connection, and another thread may be fetching it at any time."""
    me, main = threading.current_thread(), threading.main_thread()
    with _own.lock:
        _own.callers.add(me)
        rivals = [_own.default_user] if me is main else _own.callers
        if any(thread is not me and thread.is_alive() for thread in rivals):
            return False
        _own.default_user = me
        return True


def _default() -> Workspace:
    connection = duckdb.default_connection()
    if not _may_use_default():
        connection = connection.cursor()
    workspace = Workspace(connection)
    if not workspace.registered_name():
        register(connection)
    return workspace


def for_relations(inputs: list[Any]) -> Workspace:
    """The connection that all inputs are relations of, if it has the macros; else the default."""
    if all(isinstance(data, duckdb.DuckDBPyRelation) for data in inputs):
        with Workspace(inputs[0]) as own:
            if (name := own.registered_name()) and all(map(own.reaches, inputs[1:])):
                return Workspace(REGISTERED.get(name, inputs[0]))  # which can be interrupted
    return _default()
