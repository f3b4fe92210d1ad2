"""The frozen Unicode tables, as arrays that are indexed by code point."""

import functools
from importlib import resources
from typing import NamedTuple

import numpy as np

from ..ragged import offsets_of

_POINTS = 0x110000

# The bits of `traits`.
UNSTABLE = 1  # a text that has it may need cleaning
SECOND = 2  # it can be composed with a character before it
MARK = 4  # of the general category M
ACCENT = 8
TAKES_ACCENTS = 16  # a Latin or Greek letter


class Form(NamedTuple):
    """Point p becomes points[offsets[i] : offsets[i + 1]], for i = entries[p]; itself if i is 0."""

    entries: np.ndarray
    offsets: np.ndarray
    points: np.ndarray


@functools.cache
def _sections(name: str) -> dict[str, list[list[str]]]:
    """The `key:value` items of a file, under the `[section]` that they follow."""
    lines = resources.files(__package__).joinpath(name).read_text("ascii").splitlines()
    first, *others = " ".join(line for line in lines if line[0] != "#").split("[")
    named = [("", first), *(section.split("]") for section in others)]
    return {title: [item.split(":") for item in items.split()] for title, items in named}


def _runs(name: str, section: str) -> np.ndarray:
    starts, values = np.array([[int(x, 16) for x in run] for run in _sections(name)[section]]).T
    return np.repeat(values.astype(np.uint8), np.diff(starts, append=_POINTS))


def _points(text: str) -> list[int]:
    return [int(point, 16) for point in text.split(",") if point]


@functools.cache
def classes() -> np.ndarray:
    """0 separates tokens, 1 joins a word, 2 and 3 are the width of a script's windows."""
    return _runs("unicode_classes.txt", "")


@functools.cache
def orders() -> np.ndarray:
    """The canonical combining classes."""
    return _runs("unicode_forms.txt", "orders")


@functools.cache
def traits() -> np.ndarray:
    return _runs("unicode_forms.txt", "traits")


@functools.cache
def compositions() -> np.ndarray:
    """Ascending words of three code points at 21 bits each: two parts, then their whole."""
    triples = [_points(",".join(item)) for item in _sections("unicode_forms.txt")["pairs"]]
    return np.array([a << 42 | b << 21 | whole for a, b, whole in triples], np.int64)


@functools.cache
def form(folded: bool) -> Form:
    """Each character taken apart: canonically, or as minhash_normalize does. Hangul stays whole."""
    sections = _sections("unicode_forms.txt")
    items = sections["canonical"] + (sections["folded"] if folded else [])
    parts = {int(point, 16): _points(text) for point, text in items}
    index = np.zeros(_POINTS, np.uint16)
    index[list(parts)] = np.arange(1, len(parts) + 1)
    lengths = np.array([0, *map(len, parts.values())])
    points = np.array([point for run in parts.values() for point in run], np.int32)
    return Form(index, offsets_of(lengths), points)
