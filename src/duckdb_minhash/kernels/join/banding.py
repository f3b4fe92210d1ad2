"""The band keys of a join.

Stored signatures are banded as minhash_bands does it. The keys of sets are never stored, so they
need not come from the format's signature, whose values cost two 64-bit products each. An element's
hash is uniform already, so one 32-bit product permutes it well enough for the band curve to hold.
"""

from dataclasses import dataclass

import numpy as np

from .. import parallel, ragged
from ..jit import Halves, IndexIn, Matrix, U, WordsIn, kernel
from ..lanes import HALVES, load, minimum, store
from ..mixing import GOLDEN, mix, seed
from ..sets import Sets
from ..sketch import estimates
from ..sketch.estimates import MAX_K
from .probe import ROW_BITS

_PIECE = 1 << 16  # elements

# Regions of the scratch array.
_FACTORS, _LEAST, _ALL_ONES = 0, MAX_K, 2 * MAX_K


@dataclass(frozen=True)
class Rule:
    """What makes two rows a match. With `signatures`, a set has one element for each position."""

    threshold: float
    bands: int
    rows: int
    signatures: bool


def salts_of(scopes: np.ndarray) -> np.ndarray:
    """Scatter the numbers of the groups that `within` makes. Different numbers stay different."""
    return scopes.astype(np.uint64) * GOLDEN


@kernel
def _key_sets(
    elements: WordsIn, starts: IndexIn, ends: IndexIn, rows: int, scratch: Halves, keys: Matrix
) -> None:
    bands = keys.shape[1]
    for i in range(MAX_K):
        scratch[_FACTORS + i] = seed(i) | U(1)
    for n in range(starts.size):
        for at in range(0, bands * rows, HALVES):
            factors, least = load(scratch, _FACTORS + at), load(scratch, _ALL_ONES)
            for i in range(starts[n], ends[n]):
                least = minimum(least, factors * (elements[U(i)] >> U(32)))
            store(scratch, _LEAST + at, least)
        for band in range(bands):
            key = U(band + 1) * GOLDEN
            for at in range(band * rows, (band + 1) * rows):
                key = (key ^ U(scratch[U(_LEAST + at)])) * GOLDEN
            keys[n, band] = mix(key)


@kernel
def _enter(keys: Matrix, salts: WordsIn, first: int, entries: Matrix) -> None:
    for band in range(keys.shape[1]):
        for row in range(keys.shape[0]):
            key = (keys[row, band] ^ salts[first + row]) >> U(ROW_BITS)
            entries[band, U(first + row)] = key << U(ROW_BITS) | U(first + row)


def _keys(sets: Sets, rule: Rule) -> np.ndarray:
    if rule.signatures:
        matrix = sets.elements[sets.starts[:, None] + np.arange(rule.bands * rule.rows)]
        return estimates.band_keys(matrix, rule.bands, rule.rows)
    keys = np.empty((sets.starts.size, rule.bands), np.uint64)
    _key_sets(*sets, rule.rows, np.full(_ALL_ONES + HALVES, 0xFFFFFFFF, np.uint32), keys)
    return keys


def band_entries(sets: Sets, salts: np.ndarray, rule: Rule, threads: int) -> np.ndarray:
    """For each band, each row's entry: 40 bits of its salted key, then its number."""
    entries = np.empty((rule.bands, salts.size), np.uint64)

    def enter(rows: slice) -> None:
        _enter(_keys(sets.take(rows), rule), salts, rows.start, entries)

    parallel.run(enter, ragged.cut(ragged.offsets_of(sets.sizes + rule.bands), _PIECE), threads)
    return entries
