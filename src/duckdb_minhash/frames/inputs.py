"""Frames, relations and paths as staged inputs."""

import dataclasses
import os
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from ..columns import arrays
from ..files.reading import Files, expand
from ..files.staging import stage_files
from ..queries.staging import RANKS, Roles, Staged, aliases, locate, staged
from ..queries.workspace import Workspace
from .in_memory import ArrowFrame, frame_of


def gives_relation(data: Any) -> bool:
    return isinstance(data, str | os.PathLike | duckdb.DuckDBPyRelation)


def _add_frame(workspace: Workspace, frame: ArrowFrame, located: dict[str, list[int]]) -> str:
    """Only the columns in use are converted, so the others may hold anything."""
    unranked = {i for role, indexes in located.items() if role not in RANKS for i in indexes}
    columns = {"position": arrays.from_numbers(np.arange(len(frame.data)))}
    for i, alias in aliases(located, frame.names, whole=False).items():
        column = frame.column(i, ranked=i not in unranked)
        # pandas takes a column with nothing in it for numbers.
        blank = column.null_count == len(column) and column.type in (pa.null(), pa.float64())
        columns[alias] = pa.nulls(len(column), pa.string()) if blank else column
    return workspace.add_arrow(pa.table(columns))


def stage(workspace: Workspace, data: Any, roles: Roles, whole: bool = False) -> Staged:
    """Files and relations are read once, into a table: every column if `whole`."""
    if isinstance(data, str | os.PathLike):
        return stage_files(workspace, Files(expand(workspace, data)), roles, whole)
    if isinstance(data, duckdb.DuckDBPyRelation):
        located = locate(roles, data.columns)
        stored = workspace.add_relation(data, aliases(located, data.columns, whole))
        return staged(workspace, stored, data.columns, located)
    frame = frame_of(data)
    located = locate(roles, frame.names)
    stored = _add_frame(workspace, frame, located)
    table = staged(workspace, stored, frame.names, located, "position")
    return dataclasses.replace(table, frame=frame)
