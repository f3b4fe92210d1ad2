"""Parquet files as a table of their rows and positions."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import MinhashError
from ..queries.quoting import literal
from ..queries.ranking import category_ranks
from ..queries.workspace import Workspace
from .reading import Files

_ERRORS = (duckdb.InvalidInputException, duckdb.IOException, duckdb.ConversionException)
_PLACES = {"file_index", "file_row_number"}


def _exact(paths: list[str]) -> str:
    """DuckDB would expand a glob or a leading ~ in a file's own name."""
    return literal([glob.escape(f"./{p}" if p.startswith("~") else p) for p in paths])


def reader(paths: list[str]) -> str:
    several = literal(len(paths) > 1)
    return f"read_parquet({_exact(paths)}, union_by_name := {several}, hive_partitioning := false)"


def _filled(files: Files) -> list[str]:
    """A job that had no rows for a shard may leave a file of no bytes."""
    paths = [path for path in files.paths if "://" in path or files.size(path)]
    if not paths:
        raise MinhashError(f"a Parquet file must have columns, but {files.paths[0]!r} is empty")
    return paths


@contextmanager
def _naming_the_file(workspace: Workspace, files: Files) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        if type(error) not in (duckdb.Error, *_ERRORS):
            raise
        for path in _filled(files):
            try:
                workspace.row(f"SELECT max(hash(COLUMNS(*))) FROM {reader([path])}")
            except duckdb.Error as own:
                cause = str(own).splitlines()[0]
                raise MinhashError(f"cannot read {path!r} as Parquet: {cause}") from None
        raise MinhashError(f"the Parquet files must have types that agree, got {error}") from None


def columns(workspace: Workspace, files: Files) -> dict[str, Any]:
    """The name and the type of each."""
    with _naming_the_file(workspace, files):
        described = workspace.sql(f"FROM {reader(_filled(files))}")
        return dict(zip(described.columns, described.types, strict=True))


def has_field(kind: Any, path: list[str]) -> bool:
    if not path:
        return True
    fields = dict(kind.children) if kind.id == "struct" else {}
    return path[0] in fields and has_field(fields[path[0]], path[1:])


def store(
    workspace: Workspace, files: Files, names: list[str], paths: dict[int, tuple[str, ...]]
) -> tuple[str, np.ndarray]:
    """A table of `position` and c<i> for each path; and each file's number of rows."""
    filled = _filled(files)
    chosen = "".join(
        f", (#{names.index(path[0]) + 1}){''.join(f'[{literal(key)}]' for key in path[1:])} AS c{i}"
        for i, path in paths.items()
    )
    with _naming_the_file(workspace, files):
        count = "SELECT num_rows FROM parquet_file_metadata({})"
        counts = {path: workspace.row(count.format(_exact([path])))[0] for path in filled}
        starts = literal(str(np.cumsum([0, *(counts[path] for path in filled)]).tolist()))
        position = f"({starts}::BIGINT[])[file_index::BIGINT + 1] + file_row_number"
        if _PLACES & {name.lower() for name in names}:  # hidden by the file's own; this is serial
            position = "row_number() OVER () - 1"
        table = workspace.create(
            "TABLE", f"SELECT {position} AS position{chosen} FROM {reader(filled)}"
        )
    return table, np.array([counts.get(path, 0) for path in files.paths])


def arrow_ranks(files: Files, name: str) -> pa.ChunkedArray | None:
    """A column of ordered categories as integers, since DuckDB would lose their order."""
    paths = [Path(path).absolute() for path in _filled(files) if "://" not in path]
    schemas = map(pq.read_schema, paths)
    kinds = [own.field(name).type if name in own.names else pa.null() for own in schemas]
    if not (kinds and all(getattr(kind, "ordered", False) for kind in kinds)):
        return None
    kind, chunks = pa.dictionary(pa.int32(), pa.large_string(), True), []
    for path in paths:
        with pq.ParquetFile(path) as file:
            chunks += file.read([name])[0].cast(kind).chunks
    return category_ranks(pa.chunked_array(chunks, kind), name)
