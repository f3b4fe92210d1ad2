"""CSV and TSV as records. Arrow parses the values; their line ends tell where each row lies."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..columns import arrays
from .headers import Header
from .reading import Files, bad_row
from .records import Records, decoded, from_texts, matches, split_lines, undecodable
from .streams import blocks

_LINE_END = r"\r\n|\r|\n"
_LONGEST_ROW = 64_000_000
_QUOTES = "quotes must be closed, and only at the end of a field"
_CUT_CELL = (
    """it opens a quote and does not close it; give --quote '"' if cells are in quotes, or """
    "--quote '' if quotes are text"
)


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
    counts = arrays.plain(pc.count_substring_regex(values, _LINE_END))
    return arrays.numbers(counts, np.int32) * arrays.valid(counts)


def _marks(files: Files, header: Header) -> list[str]:
    """The quote and the delimiter, for a regular expression."""
    return [f"\\x{ord(mark):02x}" for mark in (str(files.quote), header.delimiter)]


def _without_padding(files: Files, header: Header, lines: pa.Array) -> pa.Array:
    """Arrow would not see a quote after a space, which is how people type: 1, "a, b"."""
    if not files.quote:
        return lines
    q, d = _marks(files, header)
    if not matches(lines, rf"{d} +{q}[^{q}{d}\r\n]").any():  # no cell in quotes holds this
        return lines
    cell = rf"(?: *({q}(?:[^{q}]|{q}{q})*{q} *)|([^{d}\r\n]*))([{d}\r\n]|$)"
    whole = from_texts([arrays.strings(lines)[0].tobytes()])
    tight = pc.replace_substring_regex(whole, cell, r"\1\2\3").to_pylist()
    return pa.concat_arrays(list(split_lines(tight, at_return=True)))


def _misquoted(files: Files, header: Header, text: pa.Array) -> dict[int, str]:
    """Arrow takes any quotes, so an open one would swallow the rows after it."""
    if files.assumes_no_quotes and len(header.fields) == 1:  # no count of fields would show it
        return dict.fromkeys(np.flatnonzero(matches(text, '^"([^"]|"")*$')).tolist(), _CUT_CELL)
    if not files.quote:
        return {}
    q, d = _marks(files, header)
    cell = rf"(?:{q}(?:[^{q}]|{q}{q})*{q} *|[^{q}{d}\r\n][^{d}\r\n]*|)"
    sound = matches(text, f"^{cell}(?:{d}{cell})*(?:{_LINE_END})?$")
    return dict.fromkeys(np.flatnonzero(~sound).tolist(), _QUOTES)


def _cut(files: Files, header: Header, lines: pa.Array, first: int) -> Records:
    """Group lines, of which `first` is the first one's number, into records."""
    width, (text, stray) = len(header.fields), decoded(_without_padding(files, header, lines))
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
    faults |= _misquoted(files, header, text)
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
