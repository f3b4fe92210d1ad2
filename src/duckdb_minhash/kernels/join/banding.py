"""The band keys of a join, which docs/format.md defines, since an index stores them.

Signatures are banded by their positions. The keys of sets do not come from the format's
signature, whose values cost two 64-bit products each. An element's hash is uniform already, so one
32-bit product permutes it well enough for the band curve to hold.
"""

import numpy as np

from ..jit import HalfMatrix, Halves, IndexIn, U, Words, WordsIn, helper, kernel
from ..lanes import HALVES, WIDTH, load, load_widened, minimum, store
from ..measures import AGREEMENT
from ..mixing import GOLDEN, mix, seed
from ..sets import Sets
from ..sketch import estimates
from ..sketch.estimates import MAX_K
from .rule import Rule

# Regions of the scratch array. Position j of band b is at j * bands + b in each, so that the keys
# of all bands grow side by side.
_FACTORS, _LEAST, _ALL_ONES = 0, MAX_K, 2 * MAX_K + WIDTH

# The keys of several rows are written out together, a cache line for each band.
_GROUP, _STRIDE = 16, MAX_K + 8


@helper
def _minimums(elements: WordsIn, start: int, end: int, k: int, scratch: Halves) -> None:
    for at in range(0, k, 2 * HALVES):
        factors, more = load(scratch, _FACTORS + at), load(scratch, _FACTORS + at + HALVES)
        least = further = load(scratch, _ALL_ONES)
        for i in range(start, end):
            top = elements[U(i)] >> U(32)
            least, further = minimum(least, factors * top), minimum(further, more * top)
        store(scratch, _LEAST + at, least)
        store(scratch, _LEAST + at + HALVES, further)


@kernel
def _key_sets(
    elements: WordsIn,
    starts: IndexIn,
    ends: IndexIn,
    width: int,
    scratch: Halves,
    words: Words,
    high: HalfMatrix,
    low: HalfMatrix,
) -> None:
    bands = high.shape[0]
    for i in range(HALVES):
        scratch[_ALL_ONES + i] = 0xFFFFFFFF
    for band in range(bands):
        words[band] = U(band + 1) * GOLDEN
        for j in range(width):
            scratch[_FACTORS + j * bands + band] = seed(band * width + j) | U(1)
    for first in range(0, starts.size, _GROUP):
        count = min(_GROUP, starts.size - first)
        for i in range(count):
            _minimums(elements, starts[U(first + i)], ends[U(first + i)], bands * width, scratch)
            for at in range(0, bands, WIDTH):
                keys = load(words, at)
                for j in range(width):
                    keys = (keys ^ load_widened(scratch, _LEAST + j * bands + at)) * GOLDEN
                store(words, (i + 1) * _STRIDE + at, mix(keys))
        for band in range(bands):
            for i in range(count):
                high[U(band), U(first + i)] = words[U((i + 1) * _STRIDE + band)] >> U(32)
        for band in range(low.shape[0]):
            for i in range(count):
                low[U(band), U(first + i)] = words[U((i + 1) * _STRIDE + band)]


def _write_halves(sets: Sets, rule: Rule, high: np.ndarray, low: np.ndarray) -> None:
    """`low` may have no rows."""
    bands, width = rule.layout or (0, 0)
    if bands and rule.measure == AGREEMENT:
        matrix = sets.elements[sets.starts[:, None] + np.arange(bands * width)]
        halves = estimates.band_keys(matrix, bands, width).view(np.uint32)
        high[:], low[:] = halves[:, 1::2].T, halves[:, 0::2].T[: len(low)]
    elif high.size:
        words = np.empty((_GROUP + 1) * _STRIDE, np.uint64)
        _key_sets(*sets, width, np.empty(_ALL_ONES + HALVES, np.uint32), words, high, low)


def band_keys(sets: Sets, rule: Rule, out: np.ndarray | None = None) -> np.ndarray:
    """32-bit keys, in a row for each band and a column for each set."""
    out = np.empty((rule.bands, sets.starts.size), np.uint32) if out is None else out
    _write_halves(sets, rule, out, out[:0])
    return out


def wide_keys(sets: Sets, rule: Rule) -> np.ndarray:
    """The same with 32 more bits, which keep the strangers among billions of rows apart."""
    high, low = np.empty((2, rule.bands, sets.starts.size), np.uint32)
    _write_halves(sets, rule, high, low)
    return high.astype(np.uint64) << np.uint64(32) | low


def salts_of(scopes: np.ndarray) -> np.ndarray:
    """Scatter the numbers of the groups that `within` makes, to keep their keys apart."""
    return scopes.view(np.uint64) * GOLDEN
