"""Where a search runs: a connection with the macros, and temporary objects dropped afterwards."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from typing import Any

import duckdb
import pyarrow as pa

from ..errors import recall
from .interrupts import passing_signals

_COLLATED = re.compile(r"""'[^']*'|"[^"]*"|\b([cC]\d+) VARCHAR COLLATE ([\w."]+)""")


@contextmanager
def unwrapping(keep_function: bool = False) -> Iterator[None]:
    """Raise a MinhashError from inside a query as itself, without DuckDB's text around it."""
    try:
        yield
    except duckdb.Error as error:
        if not (found := recall(error)):
            raise
        raise (found if keep_function else found.worded(None, "python")) from None


def new_name() -> str:
    return f"_minhash_{secrets.token_hex(6)}"


def run_beside(relation: Any, sql: str, name: str | None = None) -> Any:
    """Run SQL on a relation's connection, which only its `query` method can reach."""
    name = name or new_name()
    try:
        return relation.query(name, sql)
    finally:
        with suppress(duckdb.Error):  # a failed statement may have ended the user's transaction
            relation.query(name, f"DROP VIEW IF EXISTS {name}")


class Workspace:
    """Runs SQL on a connection, or on the connection of a relation."""

    def __init__(self, host: Any) -> None:
        self._host = host
        self._is_relation = isinstance(host, duckdb.DuckDBPyRelation)
        self._drops: list[str] = []

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *error: object) -> None:
        for statement in reversed(self._drops):
            with suppress(duckdb.Error):
                self.sql(statement)

    def interruptible(self) -> AbstractContextManager[None]:
        """A block that Ctrl-C stops, as does SIGTERM or SIGHUP if it has a handler that raises.

        The block ends with the handler's exception, whatever DuckDB made of it.
        """
        return passing_signals((lambda: None) if self._is_relation else self._host.interrupt)

    def track_progress(self) -> None:
        """Have a connection of our own measure its queries for `share_done`, and draw no bar."""
        with suppress(duckdb.InvalidInputException):  # in Jupyter without ipywidgets, it cannot
            self.sql("SET enable_progress_bar = true")
            self.sql("SET enable_progress_bar_print = false")

    def share_done(self) -> float | None:
        """How far the running query is, from 0 to 1, if that is known. Any thread may ask."""
        percent = 0 if self._is_relation else self._host.query_progress()
        return min(percent / 100, 1) if percent > 0 else None

    def sql(self, sql: str) -> Any:
        return run_beside(self._host, sql) if self._is_relation else self._host.sql(sql)

    def row(self, sql: str) -> tuple[Any, ...]:
        return self.sql(sql).fetchall()[0]

    def create(self, kind: str, select: str, lasting: bool = False) -> str:
        """The name of a new temporary TABLE or VIEW. A table's rowid follows the query's order."""
        return self._create(self.sql, kind, select, lasting)

    @cached_property
    def keeps_order(self) -> bool:
        """Whether a plain scan gives a table's rows in the order in which they were stored."""
        return self.row("SELECT current_setting('preserve_insertion_order')::BOOLEAN")[0]

    def _create(
        self, run: Callable[[str], Any], kind: str, select: str, lasting: bool = False
    ) -> str:
        name = new_name()
        if not lasting:
            self._drops.append(f"DROP {kind} IF EXISTS {name}")
        if kind == "VIEW" or self.keeps_order:
            run(f"CREATE TEMP {kind} {name} AS {select}")
        else:  # numbering rows makes DuckDB take them in order
            run(
                f"CREATE TEMP TABLE {name} AS SELECT *, row_number() OVER () {name} FROM ({select})"
            )
            self.sql(f"ALTER TABLE {name} DROP COLUMN {name}")
        return name

    def registered_name(self) -> str | None:
        """The name that `register` gave the connection; None if it lacks the macros."""
        try:
            return self.row("SELECT _lsh_connection()")[0]
        except duckdb.CatalogException:
            return None

    def reaches(self, relation: Any) -> bool:
        """Whether the relation belongs to this connection."""
        marker = self.create("VIEW", "SELECT 1")
        try:
            run_beside(relation, f"FROM {marker}")
        except duckdb.CatalogException:
            return False
        return True

    def add_arrow(self, table: pa.Table) -> str:
        name = new_name()
        self._host.register(name, table)
        self._drops.append(f"DROP VIEW {name}")
        return name

    def add_own(self, relation: Any) -> str:
        """Read a relation of this connection, once, into a table."""
        view = new_name()
        return self._create(lambda sql: run_beside(relation, sql, view), "TABLE", f"FROM {view}")

    def collations(self, table: str) -> dict[str, str]:
        """Those declared for a table's columns c0, c1... Only its definition shows them."""
        found = f"FROM duckdb_tables() WHERE table_name ILIKE '{table}'"
        (definition,) = self.row(f"SELECT coalesce(min(sql), '') {found}")
        return {name.lower(): rule for name, rule in _COLLATED.findall(definition) if name}
