"""The commands that search files: pairs, duplicates, dedup, clusters and profile."""

from argparse import Namespace
from typing import Any

from ..errors import MinhashError
from ..functions.join_options import JoinOptions
from ..tables import queries
from ..tables.files import Files, expand
from ..tables.quoting import literal, named
from ..tables.staging import Roles, Staged, stage
from ..tables.workspace import Workspace, unwrapping
from .output import Output
from .progress import progress_bar


def _files(workspace: Workspace, given: Namespace) -> Files:
    paths = [path for pattern in given.files for path in expand(workspace, pattern)]
    return Files(paths, given.format, given.delimiter, given.quote, given.encoding, given.skip)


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


def _write_survivors(
    workspace: Workspace, files: Files, table: Staged, dropped: str, output: Output
) -> None:
    """In the input's own format, the header and dialect or the JSON text are the input's."""
    kept = queries.survivors(table, dropped)
    if output.format == files.format == "jsonl":
        lines = f"SELECT json, row_number() OVER () - 1 AS place FROM {files.json_lines()}"
        output.write(
            f"SELECT json FROM ({lines}) ANTI JOIN {dropped} ON dropped = place ORDER BY place",
            "lines",
        )
    elif output.format == files.format and files.is_delimited:
        names, delimiter = files.header(workspace)
        header = ", ".join("NULL" if name is None else literal(name) for name in names)
        dialect = {"delimiter": delimiter, "quote": files.quote, "escape": files.quote}
        output.write(f"SELECT {header} UNION ALL ({kept})", header=False, **dialect)
    else:
        output.write(f"SELECT {queries.users_names(table)} FROM ({kept})")


def _search(
    workspace: Workspace, given: Namespace, files: Files, table: Staged, output: Output
) -> str:
    """Write the result, and return the summary's last part."""
    options = _options(given)
    match given.command:
        case "pairs":
            count = output.write(queries.pairs(table, options, given.with_text))
            return f", {_counted(count, 'pair')}"
        case "duplicates":
            count = output.write(queries.duplicates(table, options, given.with_text))
            return f", {count:,} to drop"
        case "clusters":
            found = workspace.create("TABLE", queries.clusters(table, options))
            output.write(f"FROM {found}")
            (count,) = workspace.row(
                f"SELECT count(*) FROM {found} WHERE id = cluster AND size > 1"
            )
            return f", {_counted(count, 'cluster')} of two or more"
        case "profile":
            output.write(queries.profile(table, options, given.sample))
            return ""
    dropped = workspace.create("TABLE", queries.dropped_positions(table, options))
    _write_survivors(workspace, files, table, dropped, output)
    return f", {workspace.row(f'SELECT count(*) FROM {dropped}')[0]:,} dropped"


def _options(given: Namespace) -> dict[str, Any]:
    values = {name: getattr(given, name) for name in queries.Options.__annotations__}
    return {name: value for name, value in values.items() if value is not None}


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def search(connection: Any, given: Namespace, output: Output) -> str | None:
    """Write the result, and return a summary."""
    JoinOptions(**_options(given)).rule()  # before a long read
    workspace = Workspace(connection)
    files = _files(workspace, given)
    output.check_is_not(files.paths)
    whole = given.command == "dedup" and not output.format == files.format == "jsonl"
    with unwrapping():
        with progress_bar(connection, "reading", given.quiet):
            table = stage(workspace, files, _roles(workspace, given, files), whole)
        with progress_bar(connection, "searching", given.quiet):
            outcome = _search(workspace, given, files, table, output)
        if given.quiet:
            return None
        total, empty = _count_rows(workspace, table, given.tokenizer)
    return f"{_counted(total, 'row')} read, {empty:,} without tokens{outcome}"
