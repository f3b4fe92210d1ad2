"""The passage rule: a row is not dropped for one that lacks a run of its consecutive windows."""

from typing import Any

import numpy as np

from ..jit import Bytes, Halves, Signed, U, WordsIn, helper, kernel
from ..sets import fill, find, new_table, table_mask


def run(passage: int, ngram: int) -> int:
    """The windows that `passage` tokens in a row are in; 0 if the rule is off."""
    return passage + ngram - 1 if passage else 0


@helper
def lacking(
    table: Halves,
    mask: Any,
    elements: WordsIn,
    start: int,
    end: int,
    other: WordsIn,
    run: int,
    held: Bytes,
) -> tuple[int, int]:
    """Of the set last entered, the first stretch of `run` or more that `other` lacks; or (0, 0).

    `held` is scratch, one longer than the set.
    """
    size = end - start
    for i in range(size):
        held[U(i)] = 0
    for i in range(other.size):
        slot, found = find(table, mask, elements, start, end, other[U(i)])
        held[U(Signed(table[slot]) - start if found else size)] = 1
    held[U(size)], first = 1, 0
    for i in range(size + 1):
        if held[U(i)] and i - first >= run:
            return first, i
        first = i + 1 if held[U(i)] else first
    return 0, 0


@kernel
def _first_lacking(
    own: WordsIn, other: WordsIn, run: int, table: Halves, held: Bytes
) -> tuple[int, int]:
    mask = table_mask(table, own.size)
    fill(table, mask, own, 0, own.size)
    return lacking(table, mask, own, 0, own.size, other, run, held)


def first_lacking(own: np.ndarray, other: np.ndarray, run: int) -> tuple[int, int]:
    """`lacking`, for two sets."""
    scratch = new_table(own.size), np.empty(own.size + 1, np.uint8)
    return _first_lacking(own, other, run, *scratch) if run else (0, 0)
