"""The commands that search files: pairs, duplicates, dedup, clusters and profile."""

import io
import shutil
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..errors import MinhashError
from ..files.reading import COMPRESSIONS, Files, expand
from ..files.staging import stage_files
from ..joins.spec import JoinOptions
from ..queries import calls
from ..queries.quoting import literal, named
from ..queries.staging import Roles, Staged
from ..queries.workspace import Workspace, unwrapping
from .output import Output
from .progress import progress_bar


def _as_utf8(path: str, encoding: str, scratch: Path) -> str:
    """A decoded copy. DuckDB would have to download an extension for most encodings."""
    name = Path(path).stem if Path(path).suffix in COMPRESSIONS else Path(path).name
    copy = Path(tempfile.mkdtemp(dir=scratch), name)
    with (
        io.TextIOWrapper(pa.input_stream(path), encoding, newline="") as text,
        copy.open("w", encoding="utf-8", newline="") as out,
    ):
        shutil.copyfileobj(text, out)
    return str(copy)


def _files(workspace: Workspace, given: Namespace, output: Output) -> Files:
    paths = [path for pattern in given.files for path in expand(workspace, pattern)]
    files = Files(paths, given.format, given.delimiter, given.quote, given.skip)
    output.check_is_not(paths)
    if given.encoding != "utf-8" and files.format != "parquet":
        files.paths = [_as_utf8(path, given.encoding, output.scratch) for path in paths]
    return files


def _roles(workspace: Workspace, given: Namespace, files: Files) -> Roles:
    if given.column is None and files.format != "lines":
        with files.explaining():
            listed = ", ".join(map(repr, files.columns(workspace)))
        raise MinhashError(f"--column must name the text to compare; the columns are {listed}")
    ranks = (getattr(given, name, None) for name in ("keep_max", "keep_min"))
    return Roles("line" if given.column is None else given.column, given.id, given.within, *ranks)


def _count_rows(workspace: Workspace, table: Staged, tokenizer: str | None) -> tuple[int, int]:
    """All rows, and those without a set."""
    (kind,) = workspace.sql(f"SELECT row_column FROM {table.view}").types
    # An ASCII letter or digit makes a token under every tokenizer, so few texts need signing.
    sure = "regexp_matches(row_column, '[A-Za-z0-9]')" if str(kind) == "VARCHAR" else "false"
    signature = f"lsh_signature(row_column, k := 1{named(tokenizer=tokenizer)})"
    return workspace.row(
        f"SELECT count(*), count(*) FILTER (CASE WHEN {sure} THEN false "
        f"ELSE {signature} IS NULL END) FROM {table.view}"
    )


def _without_json(workspace: Workspace, select: str) -> str:
    """A field of mixed types is read as JSON, which would put its strings in quotes."""
    described = workspace.sql(select)
    columns = (
        f"{name} ->> '$' AS {name}" if str(kind) == "JSON" else name
        for name, kind in zip(described.columns, described.types, strict=True)
    )
    return f"SELECT {', '.join(columns)} FROM ({select})"


def _copies_json(files: Files, output: Output) -> bool:
    return files.is_json and output.format == files.format


def _write_survivors(
    workspace: Workspace, files: Files, table: Staged, dropped: str, output: Output
) -> None:
    """In the input's own format, the header and dialect or the JSON text are the input's."""
    kept = calls.survivors(table, dropped)
    if _copies_json(files, output):
        texts = f"SELECT json, row_number() OVER () - 1 AS place FROM {files.json_texts()}"
        frame = {"prefix": "[\n", "new_line": ",\n", "suffix": "\n]\n"}
        output.write(
            f"SELECT json FROM ({texts}) ANTI JOIN {dropped} ON dropped = place ORDER BY place",
            "lines",
            **(frame if files.format == "json" else {}),
        )
    elif output.format == files.format and files.is_delimited:
        names, delimiter = files.header(workspace)
        header = ", ".join("NULL" if name is None else literal(name) for name in names)
        dialect = {"delimiter": delimiter, "quote": files.quote, "escape": files.quote}
        output.write(f"SELECT {header} UNION ALL ({kept})", header=False, **dialect)
    else:
        if files.is_json and output.format not in ("json", "jsonl"):
            kept = _without_json(workspace, kept)
        output.write(f"SELECT {calls.users_names(table)} FROM ({kept})")


def _search(
    workspace: Workspace, given: Namespace, files: Files, table: Staged, output: Output
) -> str:
    """Write the result, and return the summary's last part."""
    options = _options(given)
    match given.command:
        case "pairs":
            count = output.write(calls.pairs(table, options, given.with_text))
            return f", {_counted(count, 'pair')}"
        case "duplicates":
            count = output.write(calls.duplicates(table, options, given.with_text))
            return f", {count:,} to drop"
        case "clusters":
            found = workspace.create("TABLE", calls.clusters(table, options))
            output.write(f"FROM {found}")
            (count,) = workspace.row(
                f"SELECT count(*) FROM {found} WHERE id = cluster AND size > 1"
            )
            return f", {_counted(count, 'cluster')} of two or more"
        case "profile":
            output.write(calls.profile(table, options, given.sample))
            return ""
    dropped = workspace.create("TABLE", calls.dropped_positions(table, options))
    _write_survivors(workspace, files, table, dropped, output)
    return f", {workspace.row(f'SELECT count(*) FROM {dropped}')[0]:,} dropped"


def _options(given: Namespace) -> dict[str, Any]:
    values = {name: getattr(given, name) for name in calls.Options.__annotations__}
    return {name: value for name, value in values.items() if value is not None}


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def search(connection: Any, given: Namespace, output: Output) -> str | None:
    """Write the result, and return a summary."""
    JoinOptions(**_options(given)).rule()  # before a long read
    workspace = Workspace(connection)
    files = _files(workspace, given, output)
    whole = given.command == "dedup" and not _copies_json(files, output)
    with unwrapping():
        with progress_bar(connection, "reading", given.quiet):
            table = stage_files(workspace, files, _roles(workspace, given, files), whole)
        with progress_bar(connection, "searching", given.quiet):
            outcome = _search(workspace, given, files, table, output)
        if given.quiet:
            return None
        total, empty = _count_rows(workspace, table, given.tokenizer)
    return f"{_counted(total, 'row')} read, {empty:,} without tokens{outcome}"
