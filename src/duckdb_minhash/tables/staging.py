"""An input as a view whose columns are named for their roles, so users' names never become SQL."""

import os
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from ..errors import MinhashError
from ..functions import arrays
from . import text_order
from .files import Files, expand
from .in_memory import ArrowFrame, frame_of
from .workspace import Workspace

_RANKS = ("keep_max", "keep_min")


class Roles(NamedTuple):
    """The name of the column that has each role, or None. `within` may be a list of names."""

    column: Hashable
    id: Hashable = None
    within: Hashable | list[Hashable] = None
    keep_max: Hashable = None
    keep_min: Hashable = None


@dataclass
class Staged:
    """`view` has row_position, row_id, and row_<role> for each of `roles`."""

    view: str
    roles: list[str]
    names: list[Any]
    stored: str  # the table under the view; the user's column i is c<i> there
    position: str  # a row's position, as an expression over `stored`
    frame: ArrowFrame | None


def gives_relation(data: Any) -> bool:
    return isinstance(data, str | os.PathLike | duckdb.DuckDBPyRelation)


def _locate(roles: Roles, names: list[Any], hint: str = "") -> dict[str, list[int]]:
    """The indexes of the columns in each role that has any."""

    def index(role: str, name: Any) -> int:
        code = hash(name) if isinstance(name, Hashable) else None  # an expression's == is no bool
        found = [i for i, own in enumerate(names) if hash(own) == code and own == name]
        if not found and isinstance(name, str):  # as in SQL, case matters only where it must
            found = [i for i, own in enumerate(names) if str(own).lower() == name.lower()]
        if len(found) != 1:
            got = repr(name) if isinstance(name, Hashable) else f"a {type(name).__name__}"
            listed = ", ".join(map(repr, names))
            raise MinhashError(
                f"{role} must name exactly one column, got {got}; the columns are {listed}{hint}"
            )
        return found[0]

    located = {}
    for role, given in roles._asdict().items():
        several = role == "within" and isinstance(given, list)
        if role == "column" or (given if several else given is not None):
            located[role] = [index(role, name) for name in (given if several else [given])]
    return located


def _aliases(located: dict[str, list[int]], names: list[Any], whole: bool) -> dict[int, str]:
    needed = {i for indexes in located.values() for i in indexes}
    return {i: f"c{i}" for i in range(len(names)) if whole or i in needed}


def _add_frame(workspace: Workspace, frame: ArrowFrame, located: dict[str, list[int]]) -> str:
    """Only the columns in use are converted, so the others may hold anything."""
    unranked = {i for role, indexes in located.items() if role not in _RANKS for i in indexes}
    columns = {"position": arrays.from_numbers(np.arange(len(frame.data)))}
    for i, alias in _aliases(located, frame.names, whole=False).items():
        column = frame.column(i, ranked=i not in unranked)
        # pandas takes a column with nothing in it for numbers.
        blank = column.null_count == len(column) and column.type in (pa.null(), pa.float64())
        columns[alias] = pa.nulls(len(column), pa.string()) if blank else column
    return workspace.add_arrow(pa.table(columns))


def stage(workspace: Workspace, data: Any, roles: Roles, whole: bool = False) -> Staged:
    """Files and relations are read once, into a table: every column if `whole`."""
    if isinstance(data, str | os.PathLike):
        data = Files(expand(workspace, data))
    frame = None
    if isinstance(data, Files):
        with data.explaining():
            names = data.columns(workspace)
            located = _locate(roles, names, data.hint(names))
            chosen = ", ".join(
                f"#{i + 1} AS {c}" for i, c in _aliases(located, names, whole).items()
            )
            stored = workspace.create("TABLE", f"SELECT {chosen} FROM {data.reader()}")
            data.check_stored(workspace, stored, names)
    elif isinstance(data, duckdb.DuckDBPyRelation):
        names = data.columns
        located = _locate(roles, names)
        stored = workspace.add_relation(data, _aliases(located, names, whole))
    else:
        frame = frame_of(data)
        names = frame.names
        located = _locate(roles, names)
        stored = _add_frame(workspace, frame, located)

    position = "position"
    if frame is None:  # inside a transaction, row ids do not start at 0
        (first,) = workspace.row(f"SELECT coalesce(min(rowid), 0) FROM {stored}")
        position = f"rowid - {first}"
    described = workspace.sql(f"FROM {stored}")
    types = dict(zip(described.columns, map(str, described.types), strict=True))

    def expression(role: str, i: int) -> str:
        column = f"c{i}"
        if isinstance(data, Files) and data.format != "parquet" and types[column] == "VARCHAR":
            if role in _RANKS:
                return text_order.as_rank(workspace, stored, column, names[i])
            if role == "id" and data.is_delimited:
                return text_order.as_id(workspace, stored, column)
        if role in _RANKS and types[column] in ("FLOAT", "DOUBLE"):
            return f"nullif({column}, 'NaN')"  # a missing value, which SQL would rank highest
        return column

    selected = {"position": position, "id": position}
    for role, indexes in located.items():
        parts = [expression(role, i) for i in indexes]
        packed = ", ".join(f"f{n} := {part}" for n, part in enumerate(parts))
        selected[role] = parts[0] if len(parts) == 1 else f"struct_pack({packed})"
    listed = ", ".join(f"{sql} AS row_{role}" for role, sql in selected.items())
    view = workspace.create("VIEW", f"SELECT {listed} FROM {stored}")
    return Staged(view, list(located), names, stored, position, frame)
