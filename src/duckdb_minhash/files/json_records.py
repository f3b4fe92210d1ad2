"""JSON files as records: the lines of JSON Lines, or the objects of an array."""

import re
from collections.abc import Iterator
from typing import Literal

import numpy as np

from ..columns import arrays
from ..kernels import ragged
from .reading import Files, bad_row
from .records import Records, decoded, matches, numbered_lines, undecodable
from .streams import blocks

Layout = Literal["lines", "array", "objects"]

_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1
_ARRAY = "the file must hold one array of objects, with commas between them and ] at its end"


def layout_of(files: Files, path: str) -> Layout:
    """With "objects", each is indented over several lines, and no array is around them."""
    start = next(blocks(files, path), b"")
    if re.match(rb"\s*\[", start):
        return "array"
    return "objects" if re.match(rb"\s*\{[ \t]*[\r\n]", start) else "lines"


def _lines(files: Files, path: str) -> Iterator[Records]:
    for raw, lines in numbered_lines(files, path):
        text, stray = decoded(raw)
        yield Records(raw, lines, ~matches(raw, r"^\s*$"), [text], undecodable(files, stray))


def _spans(text: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of the outermost whole objects. DuckDB checks what is inside them."""
    data = np.frombuffer(text.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    brackets = np.flatnonzero(_STEPS[data])
    brackets = brackets[np.searchsorted(np.flatnonzero(data == ord('"')), brackets) % 2 == 0]
    steps = _STEPS[data[brackets]]
    depths = np.cumsum(steps)
    ends = brackets[(steps < 0) & (depths == 0)] + 1
    return brackets[(steps > 0) & (depths == 1)][: ends.size], ends


def _objects(files: Files, path: str, in_array: bool) -> Iterator[Records]:
    """Only the objects are records: what is between them is written anew."""
    text, line, is_first = b"", 1, True
    for number, block in enumerate(blocks(files, path)):
        text += block.replace(b"[", b" ", 1) if in_array and number == 0 else block
        starts, ends = _spans(text)
        if not ends.size:
            continue
        data = np.frombuffer(text, np.uint8)
        lines = line + np.searchsorted(np.flatnonzero(data == ord("\n")), starts)
        gaps = arrays.from_bytes(*ragged.pack(data, np.r_[0, ends[:-1]], starts))
        sound = matches(gaps, r"^\s*,\s*$" if in_array else r"^\s*$")
        if is_first:
            sound[0] = not text[: starts[0]].strip()
        if not sound.all():
            raise bad_row(path, lines[~sound][0], _ARRAY, "--format")
        raw = arrays.from_bytes(*ragged.pack(data, starts, ends))
        values, stray = decoded(raw)
        yield Records(raw, lines, sound, [values], undecodable(files, stray))
        text, line, is_first = text[ends[-1] :], line + text.count(b"\n", 0, ends[-1]), False
    if not re.fullmatch(rb"\s*,?\s*\]\s*" if in_array else rb"\s*", text):
        line += text.count(b"\n", 0, len(text) - len(text.lstrip(b", \t\r\n")))
        raise bad_row(path, line, _ARRAY, "--format")


def records(files: Files, path: str) -> Iterator[Records]:
    """The one value of a record is its JSON text."""
    layout = layout_of(files, path)
    return _lines(files, path) if layout == "lines" else _objects(files, path, layout == "array")
