"""Frames, relations and paths as staged inputs."""

import dataclasses
import os
from collections.abc import Callable
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from ..columns import arrays
from ..files.reading import Files, expand
from ..files.staging import stage_files
from ..queries import ranking
from ..queries.relations import add_relation
from ..queries.staging import RANKS, Roles, Staged, aliases, locate, staged
from ..queries.workspace import Workspace
from .in_memory import ArrowFrame, frame_of


def gives_relation(data: Any) -> bool:
    return isinstance(data, str | os.PathLike | duckdb.DuckDBPyRelation)


def _with_nanoseconds(column: Any, role: str) -> Any:
    """DuckDB would cut a duration's nanoseconds."""
    return column.cast(pa.int64()) if role in RANKS and column.type == pa.duration("ns") else column


def as_arrow(frame: ArrowFrame, index: int, role: str) -> Any:
    """A frame's column as DuckDB is to see it in a role."""
    column = frame.ranks(index) if role in RANKS else frame.column(index)
    # pandas takes a column with nothing in it for numbers.
    if column.null_count == len(column) and column.type in (pa.null(), pa.float64()):
        return pa.nulls(len(column), pa.string())
    return column


def _ranking_text(workspace: Workspace, stored: str, names: list[Any]) -> Callable[[str, int], str]:
    def read_text(role: str, i: int) -> str:
        return ranking.as_rank(workspace, stored, f"c{i}", names[i]) if role in RANKS else f"c{i}"

    return read_text


def _stage_frame(workspace: Workspace, frame: ArrowFrame, roles: Roles) -> Staged:
    """Only the columns in use are converted, once for each role, so others may hold anything."""
    columns = {"position": arrays.from_numbers(np.arange(len(frame.data)))}
    names: list[Any] = []
    located: dict[str, list[int]] = {}
    zone = None
    for role, indexes in locate(roles, frame.names).items():
        for i in indexes:
            column = as_arrow(frame, i, role)
            zone = getattr(column.type, "tz", None) if role == "id" else zone
            columns[f"c{len(names)}"] = _with_nanoseconds(column, role)
            located.setdefault(role, []).append(len(names))
            names.append(frame.names[i])
    stored = workspace.add_arrow(pa.table(columns))
    read_text = _ranking_text(workspace, stored, names)
    table = staged(workspace, stored, names, located, "position", read_text)
    return dataclasses.replace(table, frame=frame, id_zone=zone)


def stage(workspace: Workspace, data: Any, roles: Roles, whole: bool = False) -> Staged:
    """Files and relations are read once, into a table: every column if `whole`."""
    if isinstance(data, str | os.PathLike):
        return stage_files(workspace, Files(expand(workspace, data)), roles, whole)
    if not isinstance(data, duckdb.DuckDBPyRelation):
        return _stage_frame(workspace, frame_of(data), roles)
    names, located = data.columns, locate(roles, data.columns)
    stored = add_relation(workspace, data, aliases(located, names, whole))
    read_text = _ranking_text(workspace, stored, names)
    return staged(workspace, stored, names, located, read_text=read_text)
