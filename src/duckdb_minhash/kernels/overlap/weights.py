"""Weights that let rare elements count for more."""

import math
from typing import NamedTuple

import numpy as np

from ..jit import Index, IndexIn, U, WordsIn, kernel
from ..sets import Sets
from .vocabulary import Vocabulary, in_pieces, look_up, number_of


class Weights(NamedTuple):
    """values[n] is the weight of the vocabulary's element n."""

    known: Vocabulary
    values: np.ndarray

    def of(self, hashes: np.ndarray, threads: int) -> np.ndarray:
        """For elements of the vocabulary."""
        return self.values[look_up(self.known, hashes, threads)]

    def totals(self, sets: Sets, threads: int) -> np.ndarray:
        """What the elements of the vocabulary weigh in each set."""
        out = np.empty(sets.starts.size, np.int64)
        in_pieces(lambda r: _add_up(*sets.take(r), self.known, self.values, out[r]), sets, threads)
        return out


@kernel
def _add_up(
    elements: WordsIn,
    starts: IndexIn,
    ends: IndexIn,
    known: Vocabulary,
    values: IndexIn,
    out: Index,
) -> None:
    for row in range(starts.size):
        total = 0
        for i in range(starts[row], ends[row]):
            found = number_of(known, elements, i, starts[row], ends[row])
            total += values[U(found)] if found >= 0 else 0
        out[row] = total


def idf(counts: np.ndarray, rows: int, largest: int) -> np.ndarray:
    """ln(1 + rows / count)², in the finest unit that keeps every total exact as a float.

    `largest` is the size of the largest set.
    """
    unit = 2.0 ** (52 - math.ceil(largest * math.log1p(rows) ** 2).bit_length())
    by_count = np.log1p(rows / np.arange(1, counts.max(initial=0) + 1)) ** 2
    return np.rint(by_count * unit).astype(np.int64)[counts - 1]
