"""MinHash signatures from element hashes.

The k multiplications of each element are most of a signature's cost, and real data keeps using
the same elements. So a memo holds the top 16 bits of the k values of recent elements. Those are
enough to tell which of a row's known elements is least at each position, and only that one is
then computed in full. Ties are settled in full too, so the memo never changes a value.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from ..jit import IndexIn, Matrix, Shorts, Signed, U, Words, WordsIn, helper, kernel
from ..lanes import (
    HAS_AVX512,
    SHORTS,
    WIDTH,
    count_ones,
    lanes_at_least,
    load,
    minimum,
    splat,
    store,
    trailing_zeros,
    where_at_least,
)
from ..mixing import begin_mix, finish_mix, seed
from ..sets import Sets
from .estimates import MAX_K

_SLOTS = 8192
_CHUNK = 1024  # elements of a row that are sorted into known and new at a time
_WORTHWHILE = 6 if HAS_AVX512 else 3  # known elements; fewer are cheaper to compute than to look up

# Regions of the scratch array. A slot has an element, then the number of the last chunk that had
# it, doubled, plus 1 if its 16-bit values have been made.
_SEEDS, _WINNERS, _CLOCK = 0, MAX_K, 2 * MAX_K
_NEW = _CLOCK + WIDTH
_KNOWN = _NEW + _CHUNK + 1
_KNOWN_SLOTS = _KNOWN + _CHUNK + 1
_TABLE = _KNOWN_SLOTS + _CHUNK + 2


@helper
def _sort_out(
    hashes: WordsIn, first: int, end: int, row_began: Any, scratch: Words
) -> tuple[int, int]:
    """List a chunk's elements as new or known, leaving out the row's repeats. No branch here."""
    now, new, known = scratch[_CLOCK], 0, 0
    for i in range(first, end):
        h = hashes[U(i)]
        slot = h & U(_SLOTS - 1)
        at = U(_TABLE) + slot + slot
        held, state = scratch[at], scratch[at + U(1)]
        same, mine = held == h, (held == h) | (state < now)  # a slot that this chunk uses stays
        scratch[at] = h if mine else held
        scratch[at + U(1)] = now | (state & U(same | (not mine)))
        scratch[U(_NEW + new)] = scratch[U(_KNOWN + known)] = begin_mix(h)
        scratch[U(_KNOWN_SLOTS + known)] = slot
        new += not same
        known += same & (state < row_began)
    return new, known


@helper
def _memorize(known: int, width: int, scratch: Words, memo: Shorts) -> None:
    for i in range(known):
        slot = Signed(scratch[U(_KNOWN_SLOTS + i)])
        if not scratch[U(_TABLE + 2 * slot + 1)] & U(1):
            scratch[U(_TABLE + 2 * slot + 1)] |= U(1)
            for at in range(0, width, WIDTH):
                values = finish_mix(load(scratch, _SEEDS + at) ^ scratch[U(_KNOWN + i)])
                store(memo, slot * width + at, values >> 48)


@helper
def _settle_tie(known: int, position: int, scratch: Words) -> None:
    best = ~U(0)
    for i in range(known):
        value = finish_mix(scratch[U(_KNOWN + i)] ^ scratch[U(_SEEDS + position)])
        if value <= best:
            best, scratch[U(_WINNERS + position)] = value, scratch[U(_KNOWN + i)]


@helper
def _choose_winners(known: int, width: int, scratch: Words, memo: Shorts) -> None:
    """For each position, the known element that is least there."""
    spare = _SLOTS * width  # a block of all ones, then room for a block of indexes
    for at in range(0, width, SHORTS):
        least = second = index = load(memo, spare)
        for i in range(known):
            values = load(memo, Signed(scratch[U(_KNOWN_SLOTS + i)]) * width + at)
            second = minimum(second, where_at_least(least, values, least, values))
            index = where_at_least(least, values, i, index)
            least = minimum(least, values)
        store(memo, spare + SHORTS, index)
        for lane in range(SHORTS):
            scratch[U(_WINNERS + at + lane)] = scratch[U(_KNOWN) + memo[U(spare + SHORTS + lane)]]
        ties = lanes_at_least(least, second)
        for _ in range(count_ones(ties)):
            _settle_tie(known, at + trailing_zeros(ties), scratch)
            ties &= ties - U(1)


@kernel
def _sign(
    hashes: WordsIn, starts: IndexIn, ends: IndexIn, scratch: Words, memo: Shorts, out: Matrix
) -> None:
    k, width = out.shape[1], memo.size // _SLOTS
    if not scratch[_CLOCK]:
        for i in range(MAX_K):
            scratch[_SEEDS + i] = begin_mix(seed(i))
    for row in range(starts.size):
        row_began = scratch[_CLOCK] + U(2)
        for first in range(starts[row], max(ends[row], starts[row] + 1), _CHUNK):
            scratch[_CLOCK] += U(2)
            new, known = _sort_out(
                hashes, first, min(first + _CHUNK, ends[row]), row_began, scratch
            )
            if known * k < _WORTHWHILE * width or 3 * k < width:
                for i in range(known):
                    scratch[U(_NEW + new + i)] = scratch[U(_KNOWN + i)]
                new, known = new + known, 0
            else:
                _memorize(known, width, scratch, memo)
                _choose_winners(known, width, scratch, memo)
            for block in range(0, k, WIDTH):
                at = min(block, k - WIDTH)  # the last block may overlap the one before
                seeds = load(scratch, _SEEDS + at)
                least = splat(~U(0)) if first == starts[row] else load(out, row * k + at)
                if known:
                    least = minimum(least, finish_mix(seeds ^ load(scratch, _WINNERS + at)))
                for i in range(new):
                    least = minimum(least, finish_mix(seeds ^ scratch[U(_NEW + i)]))
                store(out, row * k + at, least)


# Idle memos by width. Not thread-local: an engine's threads lose their Python state between calls.
_idle: defaultdict[int, list[tuple[np.ndarray, np.ndarray]]] = defaultdict(list)


def _aligned_zeros(size: int, dtype: Any) -> np.ndarray:
    """They begin a cache line, so that no vector straddles two."""
    spare = np.zeros(size + 64, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:size]


def _new_memo(width: int) -> tuple[np.ndarray, np.ndarray]:
    memo = _aligned_zeros(_SLOTS * width + 2 * SHORTS, np.uint16)
    memo[_SLOTS * width :] = 0xFFFF
    return _aligned_zeros(_TABLE + 2 * _SLOTS, np.uint64), memo


def sign(rows: Sets, out: np.ndarray) -> None:
    """Fill the uint64 matrix `out` with signatures; all ones for an empty row. Repeats are fine."""
    count, k = out.shape
    width = k + -k % SHORTS
    try:
        memo = _idle[width].pop()
    except IndexError:
        memo = _new_memo(width)
    wide = out if k >= WIDTH else np.empty((count, WIDTH), np.uint64)
    _sign(*rows, *memo, wide)
    _idle[width].append(memo)
    if wide is not out:
        out[:] = wide[:, :k]
