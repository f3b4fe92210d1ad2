"""The header of a CSV or TSV file: its names, its delimiter and where it lies."""

import csv
from itertools import chain
from typing import NamedTuple

from ..errors import MinhashError
from .reading import Files, bad_row, see
from .records import split_lines
from .streams import blocks

OPTIONS = "--skip, --delimiter, --quote, --encoding and --keep-bad-rows"
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # under a header of one name, a comma is part of the text
_SAMPLE = 20  # lines from the header on, which choose the delimiter


class Header(NamedTuple):
    fields: tuple[str, ...]  # as written; there are none in an empty file
    delimiter: str = ","
    start: int = 0  # the lines above it
    end: int = 0

    @property
    def names(self) -> list[str]:
        """Names that differ from each other, as DuckDB would make them."""
        names: dict[str, str] = {}
        for i, written in enumerate(self.fields):
            name = stem = written.strip() or f"column{i:0{len(str(len(self.fields) - 1))}}"
            for repeat in range(1, len(names) + 2):
                if name.lower() not in names:
                    break
                name = f"{stem}_{repeat}"
            names[name.lower()] = name
        return list(names.values())


def read_header(files: Files, path: str) -> Header:
    """The delimiter is the one under which most of the first rows have the header's fields."""
    sample: list[str] = []
    start, quote = 0, files.quote or None
    for line in chain.from_iterable(split_lines(blocks(files, path), at_return=True)):
        text = line.as_py().decode(errors="replace")
        if sample or (start >= files.skip and text.strip(f" \r\n{_DELIMITERS}")):
            sample.append(text[:5000] if sample else text)  # the csv module limits a field
        else:
            start += 1
        if len(sample) == _SAMPLE:
            break
    files.shares_read.pop(path, None)  # a look at the header is no progress
    if not sample:
        return Header(())

    def candidate(delimiter: str) -> tuple[int, int, Header]:
        reader = csv.reader(
            sample, delimiter=delimiter, quotechar=quote, skipinitialspace=delimiter != " "
        )
        header = Header(tuple(next(reader)), delimiter, start, start + reader.line_num)
        width = len(header.fields)
        return (width > 1) * (1 + sum(len(row) == width for row in reader)), width, header

    try:
        _, width, header = max(map(candidate, files.delimiter or _DELIMITERS), key=lambda c: c[:2])
    except (csv.Error, ValueError) as error:
        raise bad_row(path, start + 1, str(error), OPTIONS) from None
    return header if width > 1 else header._replace(delimiter=files.delimiter or _NO_DELIMITER)


def column_names(files: Files, headers: list[Header]) -> list[str]:
    """The files must agree on them, or one was misread. An empty file agrees with any."""
    named = [(path, h.names) for path, h in zip(files.paths, headers, strict=True) if h.fields]
    if not named:
        raise MinhashError(f"a file must have a header, but {files.paths[0]!r} is empty")
    for path, names in named:
        if sorted(names) != sorted(named[0][1]):
            raise MinhashError(
                f"the files must have the same columns, got {named[0][1]} in {named[0][0]!r} "
                f"and {names} in {path!r}",
                see("--skip and --delimiter"),
            )
    return named[0][1]
