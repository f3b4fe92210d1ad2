"""Buckets: the rows that share a key."""

from typing import NamedTuple

import numpy as np

from .jit import Bytes, HalvesIn, Index, IndexIn, Ints, IntsIn, U, Words, WordsIn, kernel
from .lanes import prefetch

_AHEAD = 32  # rows between asking for their bits and using them


class Sides(NamedTuple):
    """Which pairs are wanted: a row from `probers` on, with an earlier row below `targets`."""

    targets: int
    probers: int

    @classmethod
    def of(cls, second: int, count: int, among_itself: bool) -> Sides:
        """For `count` rows, of which a second table's come first and look for no matches."""
        return cls(count if among_itself else second, second)


ALL_PAIRS = Sides(2**31, 0)


class Buckets(NamedTuple):
    """Bucket i is rows[offsets[i] : offsets[i + 1]], in ascending order."""

    rows: np.ndarray
    offsets: np.ndarray


@kernel
def _sieve(keys: HalvesIn, rows: IntsIn, marks: Bytes, entries: Words) -> int:
    """Leave out most rows whose key no other has: that is cheaper than sorting them."""
    mask = U(marks.size - 1)
    for i in range(marks.size):
        marks[U(i)] = 0
    for i in range(keys.size):
        at = keys[U(i)] & mask
        marks[at] = marks[at] << 1 | 1
    n = 0
    for i in range(keys.size):
        entries[U(n)] = U(keys[U(i)]) << U(32) | U(rows[U(i)])
        n += marks[keys[U(i)] & mask] > 1
    return n


@kernel
def _shared(entries: WordsIn, sides: Sides, rows: Ints, offsets: Index) -> int:
    count, n, start = 0, 0, 0
    offsets[0] = 0
    for i in range(entries.size):  # written either way and kept by counting, as in a tokenizer
        entry, following = entries[U(i)], entries[U(min(i + 1, entries.size - 1))]
        rows[U(n)] = entry
        n += 1
        last = (i + 1 == entries.size) | ((entry ^ following) >> U(32) != 0)
        wanted = (rows[U(start)] < sides.targets) & (rows[U(n - 1)] >= sides.probers)
        keep = last & (n - start > 1) & wanted
        offsets[U(count + 1)] = n
        count += keep
        start = n if keep else start
        n = start if last else n
    return count


def shared(keys: np.ndarray, rows: np.ndarray, sides: Sides = ALL_PAIRS) -> Buckets:
    """The buckets that can hold a wanted pair, where rows[i] has the 32-bit keys[i]."""
    marks = np.empty(4 << keys.size.bit_length(), np.uint8)
    entries = np.empty(keys.size, np.uint64)
    entries = entries[: _sieve(keys, rows, marks, entries)]
    entries.sort()
    members, offsets = np.empty(entries.size, np.int32), np.empty(entries.size // 2 + 2, np.int64)
    count = _shared(entries, sides, members, offsets)
    members.resize(offsets[count], refcheck=False)
    offsets.resize(count + 1, refcheck=False)
    return Buckets(members, offsets)


@kernel
def mark_mates(rows: IntsIn, offsets: IndexIn, own: WordsIn, mates: Words) -> None:
    """Add to each row's `mates` the `own` bit of every other row of its buckets."""
    for bucket in range(offsets.size - 1):
        once, twice, members = U(0), U(0), rows[offsets[bucket] : offsets[bucket + 1]]
        for i in range(offsets[bucket], offsets[bucket + 1]):
            row, coming = rows[U(i)], rows[U(min(i + _AHEAD, rows.size - 1))]
            prefetch(own, coming)
            prefetch(mates, coming)
            twice |= once & own[U(row)]
            once |= own[U(row)]
        for row in members:
            mates[U(row)] |= twice | once & ~own[U(row)]
