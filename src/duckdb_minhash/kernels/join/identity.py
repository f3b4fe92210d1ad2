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


def identities(sets: Sets, in_order: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Two rows of words. The order of a set's elements counts only where `in_order` says so."""
    out = np.empty((2, sets.starts.size), np.uint64) if out is None else out
    _identify(*sets, in_order.view(np.uint8), out)
    return out


@kernel
def _gather_share(keys: WordsIn, order: IndexIn, share: int, shares: int, places: Ints) -> int:
    count = 0
    for i in order:
        places[U(count)] = i
        count += (keys[U(i)] >> U(32)) * U(shares) >> U(32) == U(share)
    return count


@kernel
def _first_equal(keys: WordsIn, checks: WordsIn, places: IntsIn, table: Ints, firsts: Ints) -> None:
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
            firsts[i] = met + 1


@kernel
def _renumber(order: IndexIn, equals: Ints, numbers: Index, firsts: Index) -> int:
    """`equals` has each copy's first, plus 1. A first's entry becomes its number."""
    count = 0
    for n in range(order.size):
        i, firsts[U(count)] = order[U(n)], n
        first = equals[U(i)] - 1
        equals[U(i)] = count
        numbers[U(n)] = equals[U(i if first < 0 else first)]
        count += first < 0
    return count


def number_equal(
    keys: np.ndarray, checks: np.ndarray, order: np.ndarray, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct identities as they appear in `order`.

    Returns the number at each place of `order`, and each number's first place.
    """
    equals = np.zeros(keys.size, np.int32)
    shares = parallel.available(threads) if order.size > 1 << 15 else 1

    def match(share: int) -> None:
        places = np.empty(order.size + 1, np.int32)
        count = _gather_share(keys, order, share, shares, places)
        table = np.zeros(2 << count.bit_length(), np.int32)
        _first_equal(keys, checks, places[:count], table, equals)

    parallel.run(match, range(shares), threads)
    numbers, firsts = np.empty(order.size, np.int64), np.empty(order.size, np.int64)
    return numbers, firsts[: _renumber(order, equals, numbers, firsts)]
