"""Telling equal sets by a fingerprint of 128 bits, so that only the first is searched."""

import numpy as np

from .. import parallel
from ..jit import BytesIn, Index, IndexIn, Ints, IntsIn, Matrix, U, WordsIn, kernel
from ..lanes import prefetch
from ..mixing import GOLDEN, mix
from ..sets import Sets


@kernel
def _identify(
    elements: WordsIn, starts: IndexIn, ends: IndexIn, in_order: BytesIn, out: Matrix
) -> None:
    for row in range(starts.size):
        low, high, step = U(0), U(0), GOLDEN * U(in_order[row])
        own = elements[starts[row] : ends[row]]
        for i in range(own.size):
            low += own[U(i)]
            high += mix(own[U(i)] + U(i) * step)
        out[0, row], out[1, row] = low, high


def identities(sets: Sets, in_order: np.ndarray) -> np.ndarray:
    """Two rows of words. The order of a set's elements counts only where `in_order` says so."""
    out = np.empty((2, sets.starts.size), np.uint64)
    _identify(*sets, in_order.view(np.uint8), out)
    return out


@kernel
def _gather_share(keys: WordsIn, share: int, shares: int, places: Ints) -> int:
    count = 0
    for i in range(keys.size):
        places[U(count)] = i
        count += (keys[U(i)] >> U(32)) * U(shares) >> U(32) == U(share)
    return count


@kernel
def _first_equal(
    keys: WordsIn, checks: WordsIn, places: IntsIn, table: Ints, firsts: Index
) -> None:
    mask = U(table.size - 1)
    for n in range(places.size):
        prefetch(table, keys[U(places[U(min(n + 16, places.size - 1))])] & mask)
        i = U(places[U(n)])
        slot = keys[i] & mask
        while True:
            met = table[slot] - 1
            if met < 0 or (keys[met] == keys[i] and checks[met] == checks[i]):
                break
            slot = (slot + U(1)) & mask
        if met < 0:
            table[slot] = places[U(n)] + 1
        else:
            firsts[i] = met


@kernel
def _renumber(numbers: Index, firsts: Index) -> int:
    count = 0
    for i in range(numbers.size):
        is_first, firsts[U(count)] = numbers[U(i)] == i, i
        numbers[U(i)] = count if is_first else numbers[U(numbers[U(i)])]
        count += is_first
    return count


def number_equal(
    keys: np.ndarray, checks: np.ndarray, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct identities as they appear: each place's number, each number's first."""
    firsts = np.arange(keys.size)
    shares = parallel.available(threads) if keys.size > 1 << 15 else 1

    def match(share: int) -> None:
        places = np.empty(keys.size + 1, np.int32)
        count = _gather_share(keys, share, shares, places)
        table = np.zeros(2 << count.bit_length(), np.int32)
        _first_equal(keys, checks, places[:count], table, firsts)

    parallel.run(match, range(shares), threads)
    places = np.empty(keys.size, np.int64)
    return firsts, places[: _renumber(firsts, places)]
