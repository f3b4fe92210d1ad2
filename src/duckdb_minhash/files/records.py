"""A text file cut into records, each with its bytes and its line, for reading and copying."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..columns import arrays
from .reading import Files
from .streams import blocks

_LF, _CR = b"\n\r"


@dataclass
class Records:
    """A stretch of a file. Blank lines, a title and a header are records too, but no rows."""

    raw: pa.Array
    lines: np.ndarray  # where each record starts, from 1
    is_row: np.ndarray
    values: list[pa.Array] = field(default_factory=list)  # text columns, an entry for each record
    faults: dict[int, str] = field(default_factory=dict)  # why a record cannot be parsed
    is_header: bool = False


def matches(values: pa.Array, pattern: str) -> np.ndarray:
    return arrays.numbers(pc.match_substring_regex(values, pattern), bool)


def staying(dropped: np.ndarray, start: int, count: int) -> np.ndarray:
    """Which of `count` rows from `start` on are not in `dropped`, which is sorted."""
    stays = np.ones(count, bool)
    stays[dropped[slice(*np.searchsorted(dropped, [start, start + count]))] - start] = False
    return stays


def from_texts(texts: Iterable[bytes]) -> pa.Array:
    texts = list(texts)
    data = np.frombuffer(b"".join(texts), np.uint8)
    return arrays.from_bytes(data, np.cumsum([0, *map(len, texts)]))


def decoded(raw: pa.Array) -> tuple[pa.Array, list[int]]:
    """The records as text, and which of them are not UTF-8. Their stray bytes are spelled out."""
    try:
        return raw.cast(pa.string()), []
    except pa.ArrowInvalid:
        before = raw.to_pylist()
        after = [line.decode(errors="backslashreplace").encode() for line in before]
        changed = [i for i, line in enumerate(before) if line != after[i]]
        return from_texts(after).cast(pa.string()), changed


def undecodable(files: Files, records: list[int]) -> dict[int, str]:
    return dict.fromkeys(records, f"it is not {files.encoding}")


def printable(path: str) -> str:
    """A file's name as text that Arrow and DuckDB accept."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _line_ends(data: np.ndarray, at_return: bool) -> np.ndarray:
    ends = np.flatnonzero(data == _LF)
    if at_return:  # one at the very end may still be followed by a line feed
        returns = np.flatnonzero(data[:-1] == _CR)
        if (alone := returns[data[returns + 1] != _LF]).size:
            ends = np.union1d(ends, alone)
    return ends + 1


def split_lines(stream: Iterable[bytes], at_return: bool = False) -> Iterator[pa.Array]:
    """Whole lines with their ends.

    A carriage return alone ends a line only if `at_return`, or in a file that has no other ends.
    """
    pending: list[bytes] = []
    for number, block in enumerate(stream):
        at_return = at_return or (number == 0 and _LF not in block and _CR in block[:-1])
        pending.append(block)
        if _LF in block or (at_return and _CR in block):
            data = np.frombuffer(b"".join(pending), np.uint8)
            if (ends := _line_ends(data, at_return)).size:
                yield arrays.from_bytes(data, np.r_[0, ends])
                pending = [data[ends[-1] :].tobytes()]
    if rest := b"".join(pending):
        data = np.frombuffer(rest, np.uint8)
        yield arrays.from_bytes(data, np.r_[0, _line_ends(data[:-1], at_return), data.size])


def numbered_lines(files: Files, path: str) -> Iterator[tuple[pa.Array, np.ndarray]]:
    line = 1
    for raw in split_lines(blocks(files, path)):
        yield raw, np.arange(line, line + len(raw))
        line += len(raw)


def plain_lines(files: Files, path: str) -> Iterator[Records]:
    """Every line is a row, whatever bytes it holds."""
    for raw, lines in numbered_lines(files, path):
        text = pc.ascii_rtrim(decoded(raw)[0], "\r\n")
        yield Records(raw, lines, lines > files.skip, [text])


def whole_file(files: Files, path: str) -> Iterator[Records]:
    """One row: the path and the text."""
    raw = from_texts([b"".join(blocks(files, path))])
    name = from_texts([printable(path).encode()]).cast(pa.string())
    yield Records(raw, np.ones(1, np.int64), np.ones(1, bool), [name, decoded(raw)[0]])
