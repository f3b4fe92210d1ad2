"""Where a result goes: a file or folder that is replaced whole, a pipe, or a terminal."""

import io
import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import ExitStack, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from ..atomic import check_folder, check_target, replacing, replacing_folder, resolved
from ..errors import MinhashError
from ..files.reading import compression_of, format_of
from ..queries.quoting import literal
from ..queries.workspace import new_name
from .terminal import harmless

_COPY_OPTIONS: dict[str, dict[str, Any]] = {
    "csv": {"format": "csv", "header": True},
    "tsv": {"format": "csv", "header": True, "delimiter": "\t"},
    "jsonl": {"format": "json"},
    "json": {"format": "json", "array": True},
    "parquet": {"format": "parquet"},
    "lines": {"format": "csv", "header": False, "quote": "", "escape": ""},
}
_TERMINAL_ROWS = 100


def names_a_folder(path: str | None) -> bool:
    return path not in (None, "-") and (
        str(path)[-1:] in ("/", os.sep) or resolved(str(path)).is_dir()
    )


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


class Output:
    """A file or standard output. A file gets its name when `pending` closes without an error."""

    def __init__(
        self, connection: Any, path: str | None, to: str | None, scratch: Path, pending: ExitStack
    ) -> None:
        self._connection, self._pending, self._spool = connection, pending, scratch / new_name()
        self._shown: str | None = None
        self.path = None if path == "-" else path
        self.format = to or ("table" if sys.stdout.isatty() else "csv")
        if self.path is not None:
            if names_a_folder(self.path):
                raise MinhashError(f"this output must be a file, got the folder {path!r}")
            check_target(self.path)
            self.format = to or format_of(self.path) or ""
            if not self.format:
                raise MinhashError(
                    "the output's name must end in .csv, .tsv, .jsonl, .json, .parquet, .txt or "
                    f".log, got {path!r}; or give its format with --to"
                )

    @property
    def exists(self) -> bool:
        return self.path is not None and resolved(self.path).exists()

    def check_is_not(self, inputs: Iterable[str]) -> None:
        """Standard input counts as one, whatever reads it."""
        if self.path is None or not self.exists:
            return
        statuses = [Path(path).stat() for path in inputs if Path(path).exists()]
        with suppress(OSError, ValueError, AttributeError):  # it may be closed, or no real file
            statuses.append(os.fstat(sys.stdin.fileno()))
        if _identity(resolved(self.path).stat()) in map(_identity, statuses):
            raise MinhashError(
                f"the output must not be an input, got {self.path!r}; choose another name"
            )

    def target(self) -> Path:
        """The file to write to."""
        return self._pending.enter_context(replacing(self.path)) if self.path else self._spool

    def write(self, select: str, **dialect: Any) -> int:
        """Run a query and return its number of rows. `dialect` overrides options of COPY."""
        run = self._connection.execute
        if self.format == "table":
            self._shown = new_name()
            return run(f"CREATE TEMP TABLE {self._shown} AS {select}").fetchall()[0][0]
        if self.format == "lines" and len(columns := self._connection.sql(select).columns) > 1:
            raise MinhashError(
                f"plain lines hold one column, got {', '.join(columns)}; try --to csv"
            )
        options = _COPY_OPTIONS[self.format] | dialect | {"use_tmp_file": False}
        if compression := compression_of(self.path or ""):
            options["compression"] = compression
        listed = ", ".join(f"{name} {literal(value)}" for name, value in options.items())
        return run(f"COPY ({select}) TO {literal(self.target())} ({listed})").fetchall()[0][0]

    def show(self) -> None:
        """Print what was not meant for a file."""
        if self._shown:
            with redirect_stdout(io.StringIO()) as table:
                self._connection.sql(f"FROM {self._shown}").show(max_rows=_TERMINAL_ROWS)
            sys.stdout.write(harmless(table.getvalue()))
        elif self._spool.exists():
            with self._spool.open("rb") as rows:
                shutil.copyfileobj(rows, sys.stdout.buffer)
        sys.stdout.flush()


def _root(pattern: str) -> Path:
    """The folder that the names under a path or glob are counted from."""
    path = Path(os.path.abspath(os.path.expanduser(pattern)))  # noqa: PTH100, PTH111
    return next(folder for folder in (path, *path.parents) if os.path.isdir(folder))  # noqa: PTH112


class Folder:
    """A folder with a file for each input, under the name that the input has."""

    def __init__(
        self, path: str, patterns: list[str], paths: list[str], pending: ExitStack
    ) -> None:
        if "-" in patterns:
            raise MinhashError("a folder mirrors the input's names, but standard input has none")
        self.path, self._pending = path, pending
        absolute = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100  (links stay)
        root = os.path.commonpath([*map(_root, patterns), *(path.parent for path in absolute)])
        self._names = [path.relative_to(root) for path in absolute]
        for pattern in filter(os.path.isdir, patterns):
            if resolved(path).is_relative_to(resolved(pattern)):
                raise MinhashError(
                    f"the output must not be an input or inside one, got {path!r} and {pattern!r}"
                )
        self.check_is_not(paths)
        check_folder(path, self._names)

    def check_is_not(self, inputs: Iterable[str]) -> None:
        target = resolved(self.path)
        for path in inputs:
            if any(
                own.is_relative_to(target) for own in (resolved(path), resolved(Path(path).parent))
            ):
                raise MinhashError(
                    f"the output must not be an input or hold one, got {self.path!r} and {path!r}"
                )

    def targets(self) -> list[Path]:
        partial = self._pending.enter_context(replacing_folder(self.path, self._names))
        return [partial / name for name in self._names]
