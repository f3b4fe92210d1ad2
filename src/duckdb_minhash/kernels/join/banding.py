"""The band keys of a join, which docs/format.md defines, since an index stores them.

Signatures are banded by their positions. The keys of sets do not come from the format's
signature, whose values cost two 64-bit products each. An element's hash is uniform already, so one
32-bit product permutes it well enough for the band curve to hold.
"""

import numpy as np

from ..jit import Halves, IndexIn, Matrix, U, WordsIn, kernel
from ..lanes import HALVES, load, minimum, store
from ..mixing import GOLDEN, mix, seed
from ..sets import Sets
from ..sketch import estimates
from ..sketch.estimates import MAX_K
from .measures import AGREEMENT
from .rule import Rule

# Regions of the scratch array. Two vectors of positions are worked on at a time.
_FACTORS, _LEAST, _ALL_ONES = 0, MAX_K, 2 * MAX_K


@kernel
def _key_sets(
    elements: WordsIn, starts: IndexIn, ends: IndexIn, width: int, scratch: Halves, keys: Matrix
) -> None:
    bands = keys.shape[0]
    for i in range(MAX_K):
        scratch[_FACTORS + i] = seed(i) | U(1)
    for row in range(starts.size):
        for at in range(0, bands * width, 2 * HALVES):
            factors, more = load(scratch, _FACTORS + at), load(scratch, _FACTORS + at + HALVES)
            least = further = load(scratch, _ALL_ONES)
            for i in range(starts[row], ends[row]):
                top = elements[U(i)] >> U(32)
                least, further = minimum(least, factors * top), minimum(further, more * top)
            store(scratch, _LEAST + at, least)
            store(scratch, _LEAST + at + HALVES, further)
        for band in range(bands):
            key = U(band + 1) * GOLDEN
            for at in range(band * width, (band + 1) * width):
                key = (key ^ U(scratch[U(_LEAST + at)])) * GOLDEN
            keys[U(band), U(row)] = mix(key)


def wide_keys(sets: Sets, rule: Rule) -> np.ndarray:
    """A matrix of 64-bit keys, with a row for each band and a column for each set."""
    bands, width = rule.layout or (0, 0)
    if bands and rule.measure == AGREEMENT:
        matrix = sets.elements[sets.starts[:, None] + np.arange(bands * width)]
        return estimates.band_keys(matrix, bands, width).T
    keys = np.empty((bands, sets.starts.size), np.uint64)
    if bands:
        _key_sets(*sets, width, np.full(_ALL_ONES + HALVES, 0xFFFFFFFF, np.uint32), keys)
    return keys


def band_keys(sets: Sets, rule: Rule) -> np.ndarray:
    """The high halves of `wide_keys`. Two sets share a band if they agree in one of these."""
    keys = np.empty((rule.bands, sets.starts.size), np.uint32)
    return np.right_shift(wide_keys(sets, rule), np.uint64(32), out=keys, casting="unsafe")


def salts_of(scopes: np.ndarray) -> np.ndarray:
    """Scatter the numbers of the groups that `within` makes, to keep their keys apart."""
    return scopes.view(np.uint64) * GOLDEN
