"""Runs of tokens as elements, hashed from their tokens' hashes, so that each length is cheap.

These hashes are never stored. A run of one token has the token's own hash, as in a list.
"""

from typing import Any

import numpy as np

from ..jit import Index, IndexIn, U, Words, WordsIn, helper, kernel
from ..mixing import GOLDEN, mix
from ..sets import Sets, divided
from .vocabulary import Vocabulary, may_hold


@helper
def _roll(tokens: WordsIn, length: int, out: Words, n: int, known: Any) -> int:
    """Append each run of `length` tokens; with a vocabulary, only those that it may hold."""
    state, oldest = U(0), U(1)
    for i in range(length - 1):
        state, oldest = state * GOLDEN + tokens[U(i)], oldest * GOLDEN
    for i in range(length - 1, tokens.size):
        state = state * GOLDEN + tokens[U(i)]
        out[U(n)] = h = mix(state) if length > 1 else state
        if known is None:
            n += 1
        else:
            n += may_hold(known, h)
        state -= oldest * tokens[U(i - length + 1)]
    return n


@kernel
def _own_runs(tokens: WordsIn, firsts: IndexIn, ngram: int, out: Words, offsets: Index) -> None:
    for row in range(firsts.size - 1):
        own, n = tokens[firsts[row] : firsts[row + 1]], offsets[row]
        offsets[row + 1] = _roll(own, min(ngram, own.size), out, n, None) if own.size else n


def own_runs(tokens: np.ndarray, firsts: np.ndarray, ngram: int) -> Sets:
    """Each row's runs of `ngram` tokens, with repeats. A shorter row is one run."""
    out, offsets = np.empty(tokens.size, np.uint64), np.zeros(firsts.size, np.int64)
    _own_runs(tokens, firsts, ngram, out, offsets)
    return divided(out[: offsets[-1]], offsets)


@kernel
def _sought_runs(
    tokens: WordsIn,
    firsts: IndexIn,
    lengths: IndexIn,
    known: Vocabulary,
    out: Words,
    offsets: Index,
) -> None:
    n = 0
    for row in range(firsts.size - 1):
        own = tokens[firsts[row] : firsts[row + 1]]
        for length in lengths:
            if length <= own.size:
                n = _roll(own, length, out, n, known)
        offsets[row + 1] = n


def sought_runs(
    tokens: np.ndarray, firsts: np.ndarray, lengths: np.ndarray, known: Vocabulary
) -> Sets:
    """Each row's runs of any of these lengths that are in the vocabulary, and a few others."""
    out = np.empty(tokens.size * lengths.size, np.uint64)
    offsets = np.zeros(firsts.size, np.int64)
    _sought_runs(tokens, firsts, lengths, known, out, offsets)
    return divided(out[: offsets[-1]], offsets)
