"""Which files a path names, what format they have, and how they are to be read."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from ..errors import Advice, MinhashError
from ..queries.quoting import literal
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
_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}


def format_of(path: str) -> str | None:
    """The format that a file's name shows, looking past .gz, .zst and a rotated log's number."""
    name = re.sub(r"(\.\d+)?(\.gz|\.zst)?$", "", path.lower())
    return _FORMATS.get(PurePath(name).suffix)


def family(format: str | None) -> str | None:
    """Files named .json often hold JSON Lines, so only the content tells the two apart."""
    return "json" if format == "jsonl" else format


def compression_of(path: str) -> str | None:
    return _COMPRESSIONS.get(PurePath(path).suffix.lower())


def see(options: str) -> Advice:
    """Advice on options that only the command has."""
    elsewhere = "read the file with a reader that has options, and pass its rows"
    return Advice(elsewhere, f"{elsewhere} (the command has {options})", f"see {options}")


def bad_row(path: str, line: int, fault: str, options: str = "--keep-bad-rows") -> MinhashError:
    return MinhashError(f"cannot read line {line} of {path!r}: {fault}", see(options))


def _walk(folder: Path) -> Iterator[str]:
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):
            continue
        if entry.is_file() or not entry.exists():  # a broken link is an error later, not a gap
            yield str(entry)
        elif entry.is_dir() and not any(map(entry.samefile, (folder, *folder.parents))):
            yield from _walk(entry)


def _data_files(folder: Path, format: str | None) -> list[str]:
    """Without a README or a _SUCCESS. If no name shows `format`, names do not count."""
    paths = list(_walk(folder))
    if format == "files":
        return paths
    shown = {path: family(format_of(path)) for path in paths}
    if format is None:
        return [path for path in paths if shown[path]]
    matching = [path for path in paths if shown[path] == family(format)]
    return matching or [path for path in paths if not PurePath(path).name.startswith("_")]


def expand(
    workspace: Workspace, pattern: str | os.PathLike[str], format: str | None = None
) -> list[str]:
    """The files that a path, folder or glob names, sorted. A file's own name wins over a glob."""
    pattern = os.fspath(pattern)
    if os.path.isfile(pattern):  # noqa: PTH113  (Path.is_file raises on a name that is too long)
        return [pattern]
    if os.path.isdir(pattern):  # noqa: PTH112
        if found := _data_files(Path(pattern), format):
            return found
        raise MinhashError(
            f"a folder must hold files whose names end in one of {', '.join(_FORMATS)}, "
            f"got {pattern!r}",
            see("--format"),
        )
    rows = workspace.sql(f"FROM glob({literal(pattern)})").fetchall()
    if not rows:
        raise MinhashError(
            f"a path must name a file or a folder, or be a glob of files, got {pattern!r}"
        )
    return sorted(path for (path,) in rows)


def _common_format(paths: list[str]) -> str:
    first = format_of(paths[0])
    for path in paths:
        own = format_of(path)
        if own is None:
            raise MinhashError(
                f"a file's name must end in one of {', '.join(_FORMATS)}, got {path!r}",
                see("--format"),
            )
        if family(own) != family(first):
            raise MinhashError(
                f"the files must have one format, got {first} in {paths[0]!r} and {own} in "
                f"{path!r}",
                see("--format"),
            )
    return str(first)


@dataclass
class Files:
    """Files of one format, read end to end. With the format "files", each of them is one row."""

    paths: list[str]
    format: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    skip: int = 0
    encoding: str = "utf-8"
    keep_bad_rows: bool = False

    def __post_init__(self) -> None:
        self.format = self.format or _common_format(self.paths)
        self.assumes_no_quotes = self.format == "tsv" and self.quote is None
        if self.delimiter == r"\t" or (self.format == "tsv" and not self.delimiter):
            self.delimiter = "\t"
        if self.quote is None:  # TSV has no quoting, and a stray quote would merge rows
            self.quote = "" if self.format == "tsv" else '"'
        for name, mark in (("delimiter", self.delimiter), ("quote", self.quote)):
            if mark and (len(mark) > 1 or not mark.isascii() or mark in "\r\n"):
                raise MinhashError(f"the {name} must be one ASCII character, got {mark!r}")
        if self.skip < 0:
            raise MinhashError(f"the lines to skip must be 0 or more, got {self.skip}")
        self._first_seen: dict[str, os.stat_result] = {}
        self.labels: dict[str, str] = {}  # for a path that is only a copy of what was given
        self.shares_read: dict[str, float] = {}  # of each text file, in the latest pass

    @property
    def is_delimited(self) -> bool:
        return self.format in ("csv", "tsv")

    @property
    def is_json(self) -> bool:
        return family(self.format) == "json"

    def size(self, path: str) -> int:
        """How many bytes to read: always as many as the first time, so that a log may grow."""
        now = Path(path).stat()
        first = self._first_seen.setdefault(path, now)
        grew = now.st_size > first.st_size and self.format != "parquet" and not compression_of(path)
        same = (now.st_size, now.st_mtime_ns) == (first.st_size, first.st_mtime_ns)
        if now.st_ino != first.st_ino or not (same or grew):
            raise MinhashError(f"a file must not change while it is read, got {path!r}")
        return first.st_size
