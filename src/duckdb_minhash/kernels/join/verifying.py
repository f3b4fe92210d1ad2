"""Whether a candidate is a match: a quick look at two bitmaps, then the sets themselves."""

from typing import NamedTuple

import numpy as np

from ..jit import (
    Bytes,
    HalfMatrix,
    Halves,
    Index,
    IndexIn,
    Ints,
    Matrix,
    U,
    Words,
    WordsIn,
    helper,
    kernel,
)
from ..lanes import count_ones
from ..measures import score
from ..sets import count_shared, fill, table_mask
from .passages import lacking

_STRIDE = 32  # elements between looks at whether a pair can still reach its floor


class Rows(NamedTuple):
    """The sets of a search, in order of precedence."""

    elements: Words
    offsets: Index
    bitmaps: Matrix
    scopes: Index
    runs: Ints  # of windows that a match may not lack; 0 where any may be
    keys: HalfMatrix  # band keys, of row i at keys[:, columns[i]]
    columns: Index


def bitmap_words(mean_size: float, threshold: float) -> int:
    """A set's size, then its bitmap. To show that many elements differ, it needs many bits."""
    bits = mean_size * max(2, 20 * (0.8 - threshold))
    return 1 << max(int(bits / 64 + 1).bit_length(), 2)


@kernel
def draw(elements: WordsIn, offsets: IndexIn, bitmaps: Matrix) -> None:
    """A bit is the parity of the elements that fall on it."""
    bits = U(64 * (bitmaps.shape[1] - 1))
    for row in range(bitmaps.shape[0]):
        bitmaps[row, 0] = offsets[row + 1] - offsets[row]
        for word in range(1, bitmaps.shape[1]):
            bitmaps[row, word] = 0
        for i in range(offsets[row], offsets[row + 1]):
            bit = (elements[U(i)] >> U(32)) * bits >> U(32)
            bitmaps[row, U(1) + (bit >> U(6))] ^= U(1) << (bit & U(63))


@helper
def least_apart(bitmaps: Matrix, x: int, y: int) -> int:
    """Each unequal bit is an element that only one of the two has."""
    apart = 0
    for word in range(1, bitmaps.shape[1]):
        apart += count_ones(bitmaps[U(x), U(word)] ^ bitmaps[U(y), U(word)])
    return apart


@helper
def share_a_band(rows: Rows, x: int, y: int) -> bool:
    """True too in an exact join, which has none."""
    for band in range(rows.keys.shape[0]):
        if rows.keys[band, rows.columns[x]] == rows.keys[band, rows.columns[y]]:
            return True
    return rows.keys.shape[0] == 0


@helper
def enter(rows: Rows, table: Halves, x: int) -> None:
    start, end = rows.offsets[U(x)], rows.offsets[U(x + 1)]
    fill(table, table_mask(table, end - start), rows.elements, start, end)


@helper
def verify(
    rows: Rows, measure: int, floor: float, table: Halves, held: Bytes, x: int, y: int
) -> float:
    """The score of x, which was last entered, and y; below `floor` if they are no match."""
    start, end = rows.offsets[U(x)], rows.offsets[U(x + 1)]
    other = rows.elements[rows.offsets[U(y)] : rows.offsets[U(y + 1)]]
    size, mask, shared = end - start, table_mask(table, end - start), 0
    for at in range(0, other.size, _STRIDE):
        if score(measure, min(shared + other.size - at, size), size, other.size) < floor:
            return -np.inf
        shared += count_shared(table, mask, rows.elements, start, end, other[at : at + _STRIDE])
    found, run = score(measure, shared, size, other.size), rows.runs[U(x)]
    if found >= floor and 0 < run <= size - shared:
        _, stop = lacking(table, mask, rows.elements, start, end, other, run, held)
        found = -np.inf if stop else found
    return found if rows.scopes[U(x)] == rows.scopes[U(y)] else -np.inf
