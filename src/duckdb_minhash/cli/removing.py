"""The commands that write the rows that stay: dedup and decontaminate."""

import numpy as np

from ..atomic import resolved
from ..errors import MinhashError
from ..files import copying, headers
from ..files.reading import Files
from ..files.staging import StagedFiles
from ..queries import calls
from . import dropping, inputs
from .output import Folder, Output, names_a_folder
from .session import Session
from .summary import rule, summary


def _outputs(session: Session, found: list[Files]) -> tuple[Folder | Output, Output | None]:
    given = session.given
    output: Folder | Output
    if not names_a_folder(given.output):
        output = session.output(given.output, given.to)
    elif given.to:
        raise MinhashError(f"a folder keeps the input's formats, got --to {given.to}")
    else:
        output = Folder(given.output, given.files, found[0].paths, session.pending)
    paths = [path for files in found for path in files.paths]
    output.check_is_not(paths)
    if not given.removed:
        return output, None
    log = session.output(given.removed)
    log.check_is_not(paths)
    if not (log.path or output.path):
        raise MinhashError("the rows and --removed - would both go to standard output; give -o")
    if log.path == output.path or (
        log.path and output.path and resolved(log.path).is_relative_to(resolved(output.path))
    ):
        raise MinhashError(f"--removed must not be the output or in it, got {given.removed!r}")
    return output, log


def _convert(session: Session, table: StagedFiles, drops: str, output: Output) -> None:
    """Write the values, where the output cannot hold the input's bytes."""
    files = table.files
    kept = calls.survivors(table, f"(SELECT dropped FROM {drops})")
    described = session.workspace.sql(kept)
    if output.format not in ("json", "jsonl") and files.is_json:
        # A field of mixed types is JSON, which would put its strings in quotes.
        columns = (
            f"{name} ->> '$' AS {name}" if str(kind) == "JSON" else name
            for name, kind in zip(described.columns, described.types, strict=True)
        )
        kept = f"SELECT {', '.join(columns)} FROM ({kept})"
    dialect = {}
    if output.format == files.format and files.is_delimited:
        delimiter = headers.read_header(files, files.paths[0]).delimiter
        dialect = {"delimiter": delimiter, "quote": files.quote, "escape": files.quote}
    output.write(f"SELECT {calls.users_names(table)} FROM ({kept})", **dialect)


def remove(session: Session) -> str | None:
    workspace, found = session.workspace, inputs.find(session)
    output, log = _outputs(session, found)
    converts = isinstance(output, Output) and not copying.can_copy(found[0], output.format)
    table, *_ = tables = inputs.stage(session, found, whole=converts)
    if converts and table.bad_rows:
        raise MinhashError(
            f"bad rows can be copied only in their own format, got {table.bad_rows:,} of them; "
            f"write to a folder, or give --to {table.files.format}"
        )
    with inputs.searching(session, tables):
        drops = dropping.find_drops(session, tables)
    dropped = np.sort(workspace.sql(f"SELECT dropped FROM {drops}").fetchnumpy()["dropped"])
    with session.progress("writing", table.files):
        if log:
            log.write(dropping.removed(session, tables, drops))
        if isinstance(output, Folder):
            (threads,) = workspace.row("SELECT current_setting('threads')")
            copying.copy_to_folder(table, dropped, output.targets(), threads)
        elif converts:
            _convert(session, table, drops, output)
        else:
            copying.copy_to_file(table, dropped, output.target(), output.path, output.format)
    return summary(session, tables, f"{dropped.size:,} dropped {rule(session, table)}")
