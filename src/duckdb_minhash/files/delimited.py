"""CSV and TSV as records. Arrow parses the values; their line ends tell where each row lies."""

import csv
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..columns import arrays
from ..errors import MinhashError
from .reading import Files, bad_row, see
from .records import Records, decoded, from_texts, matches, split_lines, undecodable
from .streams import blocks

OPTIONS = "--skip, --delimiter, --quote, --encoding and --keep-bad-rows"
LINE_END = r"\r\n|\r|\n"
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # under a header of one name, a comma is part of the text
_SAMPLE = 20  # lines from the header on, which choose the delimiter
_LONGEST_ROW = 64_000_000
_QUOTES = "quotes must be closed, and only at the end of a field"
_CUT_CELL = (
    """it opens a quote and does not close it; give --quote '"' if cells are in quotes, or """
    "--quote '' if quotes are text"
)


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
    if not sample:
        return Header(())

    def candidate(delimiter: str) -> tuple[int, int, Header]:
        reader = csv.reader(sample, delimiter=delimiter, quotechar=quote)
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


def _parse(files: Files, header: Header, text: pa.Array, width: int) -> tuple[pa.Table, list[Any]]:
    """The rows that have `width` fields, and a description of each other one."""
    others: list[Any] = []
    names, data = list(map(str, range(width))), arrays.strings(text)[0]

    def set_aside(row: Any) -> str:
        others.append(row)
        return "skip"

    table = pa.csv.read_csv(
        pa.py_buffer(data),
        pa.csv.ReadOptions(use_threads=False, block_size=data.size + 1, column_names=names),
        pa.csv.ParseOptions(
            delimiter=header.delimiter,
            quote_char=files.quote or False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pa.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    return table, others


def _line_ends_in(values: Any) -> np.ndarray:
    counts = arrays.plain(pc.count_substring_regex(values, LINE_END))
    return arrays.numbers(counts, np.int32) * arrays.valid(counts)


def _misquoted(files: Files, header: Header, raw: pa.Array) -> dict[int, str]:
    """Arrow takes any quotes, so an open one would swallow the rows after it."""
    if files.assumes_no_quotes and len(header.fields) == 1:  # no count of fields would show it
        return dict.fromkeys(np.flatnonzero(matches(raw, '^"([^"]|"")*$')).tolist(), _CUT_CELL)
    if not files.quote:
        return {}
    q, d = (f"\\x{ord(mark):02x}" for mark in (files.quote, header.delimiter))
    cell = rf"(?:{q}(?:[^{q}]|{q}{q})*{q} *|[^{q}{d}\r\n][^{d}\r\n]*|)"
    sound = matches(raw, f"^{cell}(?:{d}{cell})*(?:{LINE_END})?$")
    return dict.fromkeys(np.flatnonzero(~sound).tolist(), _QUOTES)


def _cut(files: Files, header: Header, lines: pa.Array, first: int) -> Records:
    """Group lines, of which `first` is the first one's number, into records."""
    width, (text, stray) = len(header.fields), decoded(lines)
    table, others = _parse(files, header, text, width)
    widths = np.full(len(table) + len(others), width)
    widths[[row.number - 1 for row in others]] = [row.actual_columns for row in others]
    fits, heights = widths == width, np.ones(widths.size, np.int64)
    if widths.size < len(lines):
        heights[fits] += sum(map(_line_ends_in, table.columns))
        heights[~fits] += _line_ends_in(from_texts(row.text.encode() for row in others))
    edges = np.r_[0, np.cumsum(heights[:-1]), len(lines)]
    raw, text = (arrays.from_bytes(d, at[edges]) for d, at in map(arrays.strings, (lines, text)))

    # With one column, an empty line is how a missing value is written.
    is_row = ~matches(raw, rf"^[\s\x{ord(header.delimiter):02x}]*$") | (width == 1)
    tables, sources = [table], np.cumsum(fits) - 1
    for more in np.unique(widths[is_row & (widths > width)]).tolist():  # harmless if empty
        chosen = np.flatnonzero(is_row & (widths == more))
        wide, _ = _parse(files, header, text.take(arrays.from_numbers(chosen)), more)
        filled = np.any([arrays.valid(arrays.plain(c)) for c in wide.columns[width:]], axis=0)
        fits[chosen], sources[chosen] = ~filled, sum(map(len, tables)) + np.arange(chosen.size)
        tables.append(wide.select(range(width)))
    if others:
        table = pa.concat_tables(tables).take(arrays.from_numbers(sources, fits))
    faults = {
        i: f"a row must have the header's {width} fields, got {widths[i]}"
        for i in np.flatnonzero(is_row & ~fits).tolist()
    }
    faults |= undecodable(files, (np.searchsorted(edges, stray, "right") - 1).tolist())
    faults |= _misquoted(files, header, raw)
    return Records(raw, first + edges[:-1], is_row, list(map(arrays.plain, table.columns)), faults)


def records(files: Files, path: str, header: Header) -> Iterator[Records]:
    """The values are in the order of this file's header."""
    line, unclosed = 1, None
    for lines in split_lines(blocks(files, path), at_return=True):
        for end, is_header in ((header.start, False), (header.end, True), (np.inf, False)):
            count = int(min(max(end - line + 1, 0), len(lines)))
            if count and (end < np.inf or not header.fields):
                if is_header and decoded(lines[:count])[1]:
                    raise bad_row(path, line, f"it is not {files.encoding}", "--encoding")
                numbers = np.arange(line, line + count)
                yield Records(lines[:count], numbers, np.zeros(count, bool), is_header=is_header)
                lines, line = lines[count:], line + count
        if not len(lines):
            continue
        first, line = line, line + len(lines)
        if unclosed is not None:
            lines, first = pa.concat_arrays([unclosed, lines]), first - len(unclosed)
        found, unclosed = _cut(files, header, lines, first), None
        last = len(found.raw) - 1
        if found.faults.get(last) == _QUOTES:  # the next block may close it
            unclosed = lines[found.lines[last] - first :]
            if unclosed.nbytes > _LONGEST_ROW:
                fault = f"{_QUOTES}, and a row must be under {_LONGEST_ROW // 10**6} MB"
                raise bad_row(path, found.lines[last], fault, "--quote")
            del found.faults[last]
            kept = (found.raw, found.lines, found.is_row)
            raw, numbers, is_row = (part[:last] for part in kept)
            found = Records(raw, numbers, is_row, [v[:last] for v in found.values], found.faults)
        yield found
    if unclosed is not None:
        yield _cut(files, header, unclosed, line - len(unclosed))
