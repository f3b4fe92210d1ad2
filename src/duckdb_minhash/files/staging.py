"""Files as a staged input, whose rows know their file and line."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..columns import arrays
from ..errors import MinhashError
from ..queries import ranking
from ..queries.quoting import literal
from ..queries.staging import RANKS, Roles, Staged, locate, staged
from ..queries.workspace import Workspace
from . import headers, json_fields, parquet
from .reading import Files
from .records import from_texts, printable
from .storing import FIXED_COLUMNS, Reader, json_names

Paths = dict[int, tuple[str, ...]]  # for each column to read, its name and the fields below that


@dataclass(kw_only=True)
class StagedFiles(Staged):
    """A row that cannot be parsed has a position, but is neither in `view` nor in `stored`."""

    files: Files
    starts: np.ndarray = field(repr=False)  # each file's first position, then the number of rows
    bad_rows: int
    lines: str | None  # a query of position and line; without one, a row's number is its line

    def places(self, workspace: Workspace, positions: str) -> str:
        """A query of position, file and line for the positions that another query gives."""
        filled = np.flatnonzero(np.diff(self.starts))
        given = (self.files.paths[i] for i in filled)
        paths = from_texts(printable(self.files.labels.get(p, p)).encode() for p in given)
        columns = {
            "file": paths.cast(pa.string()),
            "start": arrays.from_numbers(self.starts[filled]),
        }
        wanted = f"(SELECT DISTINCT * FROM ({positions})) AS wanted(position)"
        found = f"{wanted} ASOF JOIN {workspace.add_arrow(pa.table(columns))} ON position >= start"
        if self.lines is None:
            return f"SELECT position, file, position - start + 1 AS line FROM {found}"
        return f"SELECT position, file, line FROM {found} JOIN ({self.lines}) USING (position)"


class _Stored(NamedTuple):
    rows: str  # a view of position and c<i>
    counts: np.ndarray
    lines: str | None = None
    bad_rows: int = 0


def _asked(roles: Roles) -> list[str]:
    listed = (given if isinstance(given, list) else [given] for given in roles)
    return [name for names in listed for name in names if isinstance(name, str)]


def column_names(workspace: Workspace, files: Files, asked: list[str] | None = None) -> list[str]:
    """The columns. JSON is read only until the fields `asked` have appeared, if any are."""
    if files.format == "parquet":
        return list(parquet.columns(workspace, files))
    if files.is_delimited:
        return headers.column_names(files, [headers.read_header(files, p) for p in files.paths])
    if not files.is_json:
        return FIXED_COLUMNS[str(files.format)]

    def enough(names: list[str]) -> bool:
        return asked is not None and all({name, name.split(".")[0]} & {*names} for name in asked)

    return json_names(workspace, files, enough)


def _nested(workspace: Workspace, files: Files, names: list[str], asked: list[str]) -> list[str]:
    """The names, such as meta.id, that are no column but lead into one."""
    paths = {name: name.split(".") for name in asked if name not in names}
    paths = {name: path for name, path in paths.items() if path[0] in names}
    if files.format == "parquet" and paths:
        types = parquet.columns(workspace, files)
        return [name for name, (top, *rest) in paths.items() if parquet.has_field(types[top], rest)]
    return list(paths) if files.is_json else []


def _store_text(
    workspace: Workspace, files: Files, names: list[str], paths: Paths, roles: dict[str, list[int]]
) -> _Stored:
    orders = [{0: 0} if files.is_json else {i: i for i in paths}] * len(files.paths)
    if files.is_delimited:
        named = (headers.read_header(files, path).names for path in files.paths)
        orders = [{i: own.index(names[i]) for i in paths if own} for own in named]
    reader = Reader(workspace, files, orders)
    if files.is_json:
        table = reader.store(lambda wave: json_fields.extracting(wave, paths))
        columns = _json_columns(workspace, table, paths, roles)
    else:
        table = reader.store(lambda wave: f"FROM {wave}")
        columns = {i: f"v{i}" for i in paths}
    starts = literal(str(np.cumsum(np.r_[0, reader.counts]).tolist()))
    position = f"({starts}::BIGINT[])[file + 1] + number AS position"
    listed = "".join(f", {sql} AS c{i}" for i, sql in columns.items())
    rows = workspace.create("VIEW", f"SELECT {position}{listed} FROM {table} WHERE fault IS NULL")
    (bad_rows,) = workspace.row(f"SELECT count(fault) FROM {table}")
    return _Stored(rows, reader.counts, f"SELECT {position}, line FROM {table}", bad_rows)


def _json_columns(
    workspace: Workspace, table: str, paths: Paths, roles: dict[str, list[int]]
) -> dict[int, str]:
    """A field of mixed types stays JSON, unless it is an id or a rank: those need an order."""
    ordered = {i for role in ("id", *RANKS) for i in roles.get(role, [])}
    columns = {}
    for i, path in paths.items():
        rows, present = workspace.row(f"SELECT count(*), count(s{i}) FROM {table}")
        if len(path) > 1 and rows and not present:
            raise MinhashError(f"a nested field must be in some row, got {'.'.join(path)!r}")
        mixed = f"t{i}" if i in ordered else json_fields.untyped(i)
        columns[i] = json_fields.typed(workspace, table, i) or mixed
    return columns


def _with_column(workspace: Workspace, stored: _Stored, name: str, values: Any) -> _Stored:
    positions = arrays.from_numbers(np.arange(len(values)))
    added = workspace.add_arrow(pa.table({"position": positions, name: values}))
    table = workspace.create("TABLE", f"FROM {added}")  # so that DuckDB knows its size
    return stored._replace(
        rows=workspace.create("VIEW", f"FROM {stored.rows} JOIN {table} USING (position)")
    )


def _hint(files: Files, names: list[str]) -> str:
    if not files.is_delimited:
        return ""
    how = "--skip and --delimiter" if len(names) == 1 else "--skip"
    return f". The first row is taken as the header (on the command line, see {how})"


def stage_files(
    workspace: Workspace,
    files: Files,
    roles: Roles,
    whole: bool = False,
    date_format: str | None = None,
) -> StagedFiles:
    """The files are read once, into a table: every column if `whole`."""
    asked = _asked(roles)
    # Without one JSON object to name the fields, reading finds no row, or the first bad one.
    names = column_names(workspace, files, None if whole else asked) or list(dict.fromkeys(asked))
    known: list[Any] = names + _nested(workspace, files, names, asked)
    located = locate(roles, known, _hint(files, names))
    needed = {i for indexes in located.values() for i in indexes}
    paths = {
        i: (name,) if i < len(names) else tuple(name.split("."))
        for i, name in enumerate(known)
        if whole or i in needed
    }
    if files.format == "parquet":
        stored = _Stored(*parquet.store(workspace, files, names, paths))
        for role in located.keys() & RANKS:
            name = known[located[role][0]]
            if (ranks := parquet.arrow_ranks(files, name)) is not None:
                stored = _with_column(workspace, stored, f"c{len(known)}", ranks)
                located[role], known = [len(known)], [*known, name]
    else:
        stored = _store_text(workspace, files, names, paths, located)

    def read_text(role: str, i: int) -> str:
        if role in RANKS:
            return ranking.as_rank(workspace, stored.rows, f"c{i}", known[i], date_format)
        if role == "id" and files.is_delimited:
            return ranking.as_id(workspace, stored.rows, f"c{i}")
        return f"c{i}"

    table = staged(workspace, stored.rows, known, located, "position", read_text)
    table.names = names
    return StagedFiles(
        **vars(table),
        files=files,
        starts=np.cumsum(np.r_[0, stored.counts]),
        bad_rows=stored.bad_rows,
        lines=stored.lines,
    )
