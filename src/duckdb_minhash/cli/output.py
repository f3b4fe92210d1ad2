"""Where a result goes: a file that is replaced whole, a pipe, or a table on a terminal."""

import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..atomic import check_target, replacing
from ..errors import MinhashError
from ..files.reading import COMPRESSIONS, format_of
from ..queries.quoting import literal

_COPY_OPTIONS: dict[str, dict[str, Any]] = {
    "csv": {"format": "csv", "header": True},
    "tsv": {"format": "csv", "header": True, "delimiter": "\t"},
    "jsonl": {"format": "json"},
    "json": {"format": "json", "array": True},
    "parquet": {"format": "parquet"},
    "lines": {"format": "csv", "header": False, "quote": "", "escape": ""},
}
_TERMINAL_ROWS = 100


class Output:
    """`write` does the work; `show` then prints what was not meant for a file."""

    def __init__(self, connection: Any, path: str | None, to: str | None, scratch: Path) -> None:
        self._connection, self.scratch, self._spool = connection, scratch, scratch / "output"
        self._is_written = False
        self._path = None if path == "-" else path
        self.format = to or ("table" if sys.stdout.isatty() else "csv")
        if self._path is not None:
            check_target(self._path)
            self.format = to or format_of(self._path) or ""
            if not self.format:
                raise MinhashError(
                    "the output's name must end in .csv, .tsv, .jsonl, .json, .parquet, .txt or "
                    f".log, got {path!r}; or give its format with --to"
                )

    @property
    def exists(self) -> bool:
        return self._path is not None and check_target(self._path).exists()

    def check_is_not(self, inputs: Iterable[str]) -> None:
        if self._path is not None and self.exists:
            target = check_target(self._path)
            for path in map(Path, inputs):
                if path.exists() and target.samefile(path):
                    raise MinhashError(
                        f"the output must not be an input, got {self._path!r}; choose another name"
                    )

    def write(self, select: str, format: str | None = None, **dialect: Any) -> int:
        """Run a query and return its number of rows. `dialect` overrides options of COPY."""
        run, self._is_written = self._connection.execute, True
        if self.format == "table":
            return run(f"CREATE TEMP TABLE _minhash_shown AS {select}").fetchall()[0][0]
        format = format or self.format
        if format == "lines" and len(columns := self._connection.sql(select).columns) > 1:
            raise MinhashError(
                f"plain lines hold one column, got {', '.join(columns)}; try --to csv"
            )
        options = _COPY_OPTIONS[format] | dialect | {"use_tmp_file": False}
        if self._path is not None and (suffix := Path(self._path).suffix) in COMPRESSIONS:
            options["compression"] = COMPRESSIONS[suffix]
        listed = ", ".join(f"{name} {literal(value)}" for name, value in options.items())

        def copy(path: Path) -> int:
            return run(f"COPY ({select}) TO {literal(path)} ({listed})").fetchall()[0][0]

        if self._path is None:
            return copy(self._spool)
        with replacing(self._path) as partial:
            return copy(partial)

    def show(self) -> None:
        if not self._is_written:
            return
        if self.format == "table":
            self._connection.sql("FROM _minhash_shown").show(max_rows=_TERMINAL_ROWS)
        elif self._path is None:
            with self._spool.open("rb") as rows:
                shutil.copyfileobj(rows, sys.stdout.buffer)
        sys.stdout.flush()
