"""The passage rule: a row is not dropped for one that lacks a run of its consecutive windows."""

from typing import Any

import numpy as np

from ..jit import Halves, U, WordsIn, helper, kernel
from ..sets import fill, find, new_table, table_mask


def run(passage: int, ngram: int) -> int:
    """The windows that `passage` tokens in a row are in; 0 if the rule is off."""
    return passage + ngram - 1 if passage else 0


@helper
def lacking(
    table: Halves, mask: Any, elements: WordsIn, start: int, end: int, own: WordsIn, run: int
) -> tuple[int, int]:
    """The first stretch of `own`, at least `run` long, that the set last entered lacks; or (0, 0).

    Looking from the far end of each possible stretch, most windows of a near copy are skipped.
    """
    first = 0
    while first + run <= own.size:
        at = first + run - 1
        while at >= first and not find(table, mask, elements, start, end, own[U(at)])[1]:
            at -= 1
        if at < first:
            at = first + run
            while at < own.size and not find(table, mask, elements, start, end, own[U(at)])[1]:
                at += 1
            return first, at
        first = at + 1
    return 0, 0


@kernel
def _first_lacking(own: WordsIn, other: WordsIn, run: int, table: Halves) -> tuple[int, int]:
    mask = table_mask(table, other.size)
    fill(table, mask, other, 0, other.size)
    return lacking(table, mask, other, 0, other.size, own, run)


def first_lacking(own: np.ndarray, other: np.ndarray, run: int) -> tuple[int, int]:
    """`lacking`, for two sets."""
    return _first_lacking(own, other, run, new_table(other.size)) if run else (0, 0)
