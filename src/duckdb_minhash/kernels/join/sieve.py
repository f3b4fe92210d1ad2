"""Passing over the rows of a large table that have too few of a small table's elements."""

from collections.abc import Iterable

import numpy as np

from ..jit import Bytes, IndexIn, U, Words, WordsIn, kernel
from ..measures import least
from ..sets import Sets
from .rule import Rule

MOST_ELEMENTS = 1 << 22  # of a small table


@kernel
def _add(elements: WordsIn, bits: Words) -> None:
    for element in elements:
        bits[(element >> U(6)) & U(bits.size - 1)] |= U(1) << (element & U(63))


def of(pieces: Iterable[np.ndarray], count: int) -> np.ndarray:
    """Bits for `count` elements. One in 16 or fewer is set."""
    bits = np.zeros(1 << (count // 4).bit_length(), np.uint64)
    for elements in pieces:
        _add(elements, bits)
    return bits


@kernel
def _sift(
    elements: WordsIn,
    starts: IndexIn,
    ends: IndexIn,
    bits: WordsIn,
    measure: int,
    threshold: float,
    passes: Bytes,
) -> None:
    for row in range(starts.size):
        at, end = starts[row], ends[row]
        spare = end - at - least(measure, threshold, end - at)
        while at < end and spare >= 0:
            stop = min(at + spare + 4, end)
            for i in range(at, stop):
                word = bits[(elements[U(i)] >> U(6)) & U(bits.size - 1)]
                spare -= word >> (elements[U(i)] & U(63)) & U(1) == 0
            at = stop
        passes[row] = spare >= 0


def passes(sets: Sets, bits: np.ndarray, rule: Rule) -> np.ndarray:
    """Which sets could match one whose elements are in the bits."""
    found = np.empty(sets.starts.size, bool)
    _sift(*sets, bits, rule.measure, rule.threshold, found.view(np.uint8))
    return found
