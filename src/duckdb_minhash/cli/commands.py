"""Running a parsed command, and turning its errors into one message."""

import sys
import tempfile
from pathlib import Path

import duckdb
import pyarrow as pa

from ..errors import MinhashError
from ..plugin import connect
from ..queries.workspace import unwrapping
from . import removing, searches, statements, texts
from .parser import Arguments
from .session import Session
from .terminal import harmless

# Each returns its summary, if it has one.
_COMMANDS = {
    "dedup": removing.remove,
    "decontaminate": removing.remove,
    "compare": texts.compare,
    "sql": statements.sql,
}


def _dispatch(given: Arguments) -> None:
    if given.command == "simhash":
        texts.print_simhash(given)
        return
    limits = {"memory_limit": given.memory_limit, "threads": given.threads}
    config = {name: value for name, value in limits.items() if value is not None}
    with (
        tempfile.TemporaryDirectory(prefix="duckdb-minhash-") as folder,
        connect(config={**config, "temp_directory": str(Path(folder, "spill"))}) as connection,
    ):
        session = Session(given, connection, Path(folder))
        session.workspace.track_progress()
        with (
            session.pending,
            session.workspace.interruptible(),
            unwrapping(keep_function=given.command == "sql"),
        ):
            summary = _COMMANDS.get(given.command, searches.search)(session)
        session.show()
    if summary:
        print(summary, file=sys.stderr)


def run(given: Arguments) -> int:
    try:
        _dispatch(given)
    except BrokenPipeError:
        raise
    except (MinhashError, duckdb.Error, pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MinhashError) and error.interface == "python":
            error = error.worded(error.function, "command")
        print(f"duckdb-minhash {given.command}: {harmless(str(error))}", file=sys.stderr)
        return 1
    return 0
