"""Files as calls of DuckDB's readers, set so that no row is skipped and no value is changed."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import duckdb

from ..errors import MinhashError
from ..queries.quoting import literal, named
from ..queries.workspace import Workspace

_FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".txt": "lines",
    ".log": "lines",
}
COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}

_JSON_LAYOUTS: dict[str | None, str] = {"jsonl": "newline_delimited", "json": "auto"}
_LONG_LINES = {"max_line_size": 16_000_000, "buffer_size": 32_000_000}
_NO_DATES = "%Y never %m %d"  # a format that nothing has, so that JSON strings stay strings
_LAYOUT_RULE = (
    "the first row must be the header, all rows must have as many fields as it has, quotes must be "
    "closed, and the file must be UTF-8 with one kind of line ending (on the command line, see "
    "--skip, --delimiter, --quote and --encoding)"
)
_RULES: dict[str | None, str] = {
    "csv": _LAYOUT_RULE,
    "tsv": f"cells in quotes need --quote '\"'; {_LAYOUT_RULE}",
    "lines": "the file must be UTF-8 (on the command line, see --encoding) with one kind of line "
    "ending, so without a carriage return inside a line; tr -d '\\r' removes those",
    "jsonl": "the file must be UTF-8 without a byte-order mark, with one JSON object on each line",
    "json": "the file must be UTF-8 without a byte-order mark, and hold an array of objects",
}
_READ_ERRORS = (
    duckdb.BinderException,
    duckdb.ConversionException,
    duckdb.InvalidInputException,
    duckdb.IOException,
)
_ADVICE = re.compile(r"\n\s*(?:Possible|The search|This can|LINE|Try |file =)")


def format_of(path: str) -> str | None:
    """The format that a file's name shows, looking past .gz, .zst and a rotated log's number."""
    name = re.sub(r"(\.\d+)?(\.gz|\.zst)?$", "", path.lower())
    return _FORMATS.get(PurePath(name).suffix)


def expand(workspace: Workspace, pattern: str | os.PathLike[str]) -> list[str]:
    """The files that a path or glob names, sorted. A file's own name wins over a glob."""
    pattern = os.fspath(pattern)
    if os.path.isfile(pattern):  # noqa: PTH113  (Path.is_file raises on a name that is too long)
        return [pattern]
    found = workspace.sql(f"FROM glob({literal(pattern)}) ORDER BY 1").fetchall()
    if not found:
        raise MinhashError(f"a path must name a file, or be a glob of files, got {pattern!r}")
    return [path for (path,) in found]


@dataclass
class Files:
    """Files of one format, read end to end. Every CSV value is read as the text that it is."""

    paths: list[str]
    format: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    skip: int = 0

    def __post_init__(self) -> None:
        for path in self.paths if self.format is None else []:
            own = format_of(path)
            if own is None:
                raise MinhashError(
                    f"a file's name must end in one of {', '.join(_FORMATS)}, got {path!r} "
                    "(on the command line, see --format)"
                )
            if self.format not in (None, own):
                raise MinhashError(f"the files must have one format, got {self.format} and {own}")
            self.format = own
        self._assumes_no_quotes = self.format == "tsv" and self.quote is None
        if self.format == "tsv":  # it has no quoting, and a stray quote would merge rows
            self.delimiter, self.quote = self.delimiter or "\t", self.quote or ""
        elif self.quote is None:
            self.quote = '"'

    @property
    def is_delimited(self) -> bool:
        return self.format in ("csv", "tsv")

    @property
    def is_json(self) -> bool:
        return self.format in _JSON_LAYOUTS

    def _call(self, function: str, paths: Any, **options: Any) -> str:
        exact = [glob.escape(path) for path in paths] if isinstance(paths, list) else paths
        return f"{function}({literal(exact)}{named(**options)})"

    def _csv_options(self) -> dict[str, Any]:
        return {
            "delim": self.delimiter,
            "quote": self.quote,
            "escape": self.quote,
            "comment": "",
            "skip": self.skip,
            "all_varchar": True,
            "allow_quoted_nulls": False,
            "strict_mode": True,
            "hive_partitioning": False,
            **_LONG_LINES,
        }

    def reader(self, paths: list[str] | None = None) -> str:
        """The table function that reads all the files, or some."""
        paths = paths or self.paths
        several = len(paths) > 1
        if self.format == "parquet":
            return self._call("read_parquet", paths, union_by_name=several)
        if self.is_delimited:
            options = self._csv_options()
            return self._call("read_csv", paths, header=True, union_by_name=several, **options)
        if self.format == "lines":
            options = self._csv_options() | {"delim": "\\n", "quote": "", "escape": ""}
            call = self._call("read_csv", paths, header=False, auto_detect=False, **options)
            return call[:-1] + ", columns := {line: 'VARCHAR'}, force_not_null := ['line'])"
        return self._call(
            "read_json",
            paths,
            format=_JSON_LAYOUTS[self.format],
            records="true",
            sample_size=-1,
            union_by_name=several,
            map_inference_threshold=-1,
            field_appearance_threshold=0,
            dateformat=_NO_DATES,
            timestampformat=_NO_DATES,
            hive_partitioning=False,
        )

    def json_texts(self) -> str:
        """The table function that gives each object of JSON files as it is written."""
        layout = _JSON_LAYOUTS[self.format]
        return self._call("read_json_objects", self.paths, format=layout, hive_partitioning=False)

    def header(self, workspace: Workspace) -> tuple[tuple[str | None, ...], str]:
        """The first CSV file's names as written, even empty or repeated ones; and its delimiter."""
        options = self._csv_options()
        sniff = self._call("sniff_csv", glob.escape(self.paths[0]), header=True, **options)
        (options["delim"],) = workspace.row(f"SELECT Delimiter FROM {sniff}")
        call = self._call("read_csv", self.paths[:1], header=False, **options)
        return workspace.row(f"FROM {call} LIMIT 1"), options["delim"]

    def _read_strictly(self, workspace: Workspace, path: str) -> None:
        """Raise the reader's error for the first bad row, which unlike the sniffer's has a line."""
        options = self._csv_options() | {"header": True}
        sniff = self._call("sniff_csv", glob.escape(path), ignore_errors=True, **options)
        options["delim"], count = workspace.row(f"SELECT Delimiter, len(Columns) FROM {sniff}")
        columns = ", ".join(f"c{i}: 'VARCHAR'" for i in range(count))
        call = self._call("read_csv", [path], auto_detect=False, **options)
        workspace.row(f"SELECT count(COLUMNS(*)) FROM {call[:-1]}, columns := {{{columns}}})")

    def _csv_columns(self, workspace: Workspace, path: str) -> list[str]:
        try:
            names = workspace.sql(f"FROM {self.reader([path])}").columns
        except duckdb.InvalidInputException:
            self._read_strictly(workspace, path)
            raise
        if len(names) == 1 and re.search(r"[,;|\t]", names[0]):  # how a ragged file is sniffed
            self._read_strictly(workspace, path)
        return names

    def check_stored(self, workspace: Workspace, table: str, names: list[str]) -> None:
        """With one column, no count of fields shows that a cell in quotes was cut into rows."""
        if self._assumes_no_quotes and len(names) == 1:
            opened = f"""FROM {table} WHERE regexp_full_match(#1, '"([^"]|"")*') LIMIT 1"""
            for (value,) in workspace.sql(opened).fetchall():
                raise MinhashError(
                    f"a TSV row opens a quote and does not close it, got {value!r}; give "
                    """--quote '"' if cells are in quotes, or --quote '' if quotes are text"""
                )

    def columns(self, workspace: Workspace) -> list[str]:
        """The names of the columns. CSV files must agree on them, or one was misread."""
        if not self.is_delimited:
            return workspace.sql(f"FROM {self.reader()}").columns
        first, *others = (self._csv_columns(workspace, path) for path in self.paths)
        for path, names in zip(self.paths[1:], others, strict=True):
            if sorted(names) != sorted(first):
                raise MinhashError(
                    f"the files must have the same columns, got {first} in {self.paths[0]!r} "
                    f"and {names} in {path!r}"
                )
        return first

    def hint(self, names: list[str]) -> str:
        """What to add to a complaint about these columns."""
        if not self.is_delimited:
            return ""
        if names == ["column0"]:  # DuckDB's name for a column without a header
            return ". The file or its first line is empty"
        if len(names) == 1:
            return f". Note that {_LAYOUT_RULE}"
        return ". The first row is taken as the header (on the command line, see --skip)"

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Cut a reader's error down to its cause: the rest is advice on options that we set."""
        try:
            yield
        except _READ_ERRORS as error:
            cause = _ADVICE.split(str(error))[0].split("Error: ", 1)[-1]
            cause = " ".join(cause.split()).rstrip(".")
            known = self.format in _RULES and not isinstance(error, duckdb.IOException)
            rule = f". Note that {_RULES[self.format]}" if known else ""
            more = " or a file after it" if len(self.paths) > 1 else ""
            raise MinhashError(
                f"cannot read {self.paths[0]!r}{more} as {self.format}: {cause}{rule}"
            ) from None
