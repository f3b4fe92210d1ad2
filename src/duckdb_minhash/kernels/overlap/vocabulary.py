"""The distinct elements of many sets, numbered, with the sets that hold each.

Elements are dealt to shards by the top bits of their hashes. A shard fits a cache, is numbered by
one thread, and owns one region of the table in which elements are looked up.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import parallel, ragged
from ..jit import Bytes, Halves, Index, IndexIn, Ints, Signed, U, Words, WordsIn, helper, kernel
from ..lanes import prefetch
from ..sets import Sets, divided, find, new_table

_PIECE = 1 << 16  # elements in one task
_MOST_SHARD_BITS = 9
_AHEAD = 32
_CACHED = 1 << 14  # elements of a vocabulary that stays near the core


class Vocabulary(NamedTuple):
    """Element n is keys[n], and is in offsets[n + 1] - offsets[n] sets."""

    keys: Words
    offsets: Index
    table: Ints  # numbers, or -1
    sieve: Bytes  # a bit for each element, which turns most others away without reading the table
    shift: int  # from a hash to its slot
    region: int  # slots in a shard

    @property
    def counts(self) -> np.ndarray:
        return np.diff(self.offsets)


@helper
def may_hold(known: Vocabulary, h: Any) -> int:
    """1 for every element of the vocabulary, and 0 for about 19 in 20 others."""
    return Signed(known.sieve[h >> U(known.shift)] >> (h & U(7))) & 1


@helper
def _slot(known: Vocabulary, h: Any) -> Any:
    slot, mask = h >> U(known.shift), U(known.region - 1)
    while known.table[slot] >= 0 and known.keys[U(known.table[slot])] != h:
        slot = (slot & ~mask) | ((slot + U(1)) & mask)
    return slot


@helper
def number_of(known: Vocabulary, hashes: Any, at: int, start: int, end: int) -> int:
    """The number of hashes[at], or -1, in a loop from `start` to `end`.

    A lookup waits for memory twice. Asking for a batch ahead lets those waits overlap.
    """
    if (at - start) & (_AHEAD - 1) == 0 and known.keys.size > _CACHED:
        for i in range(at, min(at + _AHEAD, end)):
            prefetch(known.table, hashes[U(i)] >> U(known.shift))
        for i in range(at, min(at + _AHEAD, end)):
            prefetch(known.keys, known.table[hashes[U(i)] >> U(known.shift)])
    return Signed(known.table[_slot(known, hashes[U(at)])])


def in_pieces(work: Callable[[slice], Any], sets: Sets, threads: int) -> list[Any]:
    """work(rows) for runs of rows that hold about equally many elements."""
    offsets = ragged.offsets_of(sets.sizes)
    size = max(_PIECE, int(offsets[-1]) // (8 * threads))
    return parallel.run(work, ragged.cut(offsets, size), threads)


@kernel
def _deal(
    elements: WordsIn,
    starts: IndexIn,
    ends: IndexIn,
    first_row: int,
    shift: int,
    cursors: Index,
    hashes: Words,
    rows: Ints,
) -> None:
    """Without room in `hashes`, only count each shard's elements."""
    for row in range(starts.size):
        for i in range(starts[row], ends[row]):
            h = elements[U(i)]
            at = U(cursors[h >> U(shift)])
            cursors[h >> U(shift)] += 1
            if hashes.size:
                hashes[at] = h
            if rows.size:
                rows[at] = first_row + row


@kernel
def _number_shard(hashes: Words, table: Halves, counts: Ints, numbers: Ints, rows: Ints) -> int:
    """Move the distinct hashes to the front, count each, and order `rows` by them."""
    found, mask = 0, U(table.size - 1)
    for i in range(hashes.size):
        h = hashes[U(i)]
        slot, seen = find(table, mask, hashes, 0, found, h)
        hashes[U(found)], counts[U(found)] = h, 0
        n = U(table[slot]) if seen else U(found)
        table[slot], numbers[U(i)] = n, n
        counts[n] += 1
        found += not seen
    if rows.size:
        at = 0
        for n in range(found):  # the table has done its work, and now holds cursors
            table[U(n)] = at
            at += counts[U(n)]
        moved = table[found:]
        for i in range(rows.size):
            moved[table[U(numbers[U(i)])]] = rows[U(i)]
            table[U(numbers[U(i)])] += 1
        for i in range(rows.size):
            rows[U(i)] = moved[U(i)]
    return found


@kernel
def _enter(known: Vocabulary, shard: int, hashes: WordsIn, counts: Ints, n: int, at: int) -> None:
    for slot in range(shard * known.region, (shard + 1) * known.region):
        known.table[U(slot)], known.sieve[U(slot)] = -1, 0
    for i in range(counts.size):
        h = hashes[U(i)]
        at += counts[U(i)]
        known.keys[U(n + i)], known.offsets[U(n + i + 1)] = h, at
        known.table[_slot(known, h)] = n + i
        known.sieve[h >> U(known.shift)] |= U(1) << (h & U(7))


def _build(tables: list[Sets], threads: int, with_rows: bool) -> tuple[Vocabulary, np.ndarray]:
    size = sum(int(sets.sizes.sum()) for sets in tables)
    bits = min(max((size // (_PIECE // 2)).bit_length(), 1), _MOST_SHARD_BITS)
    hashes, rows = np.empty(size, np.uint64), np.empty(size * with_rows, np.int32)
    pieces = [(sets, piece) for sets in tables for piece in in_pieces(lambda r: r, sets, threads)]
    cursors = np.zeros((len(pieces), 1 << bits), np.int64)

    def deal(task: int, room: int) -> None:
        sets, piece = pieces[task]
        _deal(*sets.take(piece), piece.start, 64 - bits, cursors[task], hashes[:room], rows[:room])

    parallel.run(lambda task: deal(task, 0), range(len(pieces)), threads)
    places = ragged.offsets_of(cursors.T.ravel())
    cursors[:] = places[:-1].reshape(-1, len(pieces)).T
    parallel.run(lambda task: deal(task, size), range(len(pieces)), threads)
    edges = places[:: len(pieces)].tolist()

    def number(shard: int) -> np.ndarray:
        own = slice(edges[shard], edges[shard + 1])
        counts, numbers = np.empty((2, own.stop - own.start), np.int32)
        found = _number_shard(hashes[own], new_table(counts.size), counts, numbers, rows[own])
        return counts[:found].copy()

    workers = threads if size > _PIECE else 1
    counts = parallel.run(number, range(1 << bits), workers)
    firsts = ragged.offsets_of(np.array([own.size for own in counts])).tolist()
    region_bits = (2 * max(own.size for own in counts) + 64).bit_length()
    slots = 1 << (bits + region_bits)
    known = Vocabulary(
        np.empty(firsts[-1], np.uint64),
        np.zeros(firsts[-1] + 1, np.int64),
        np.empty(slots, np.int32),
        np.empty(slots, np.uint8),
        64 - bits - region_bits,
        1 << region_bits,
    )

    def enter(shard: int) -> None:
        _enter(known, shard, hashes[edges[shard] :], counts[shard], firsts[shard], edges[shard])

    parallel.run(enter, range(1 << bits), workers)
    return known, rows


def census(tables: list[Sets], threads: int) -> Vocabulary:
    """The vocabulary of all the sets in one or more tables."""
    return _build(tables, threads, with_rows=False)[0]


def postings(sets: Sets, threads: int) -> tuple[Vocabulary, np.ndarray]:
    """The vocabulary, and rows: those with element n are rows[offsets[n] : offsets[n + 1]].

    Each element's rows are in ascending order.
    """
    return _build([sets], threads, with_rows=True)


@kernel
def _look_up(known: Vocabulary, hashes: WordsIn, numbers: Index) -> None:
    for i in range(hashes.size):
        numbers[U(i)] = number_of(known, hashes, i, 0, hashes.size)


def look_up(known: Vocabulary, hashes: np.ndarray, threads: int) -> np.ndarray:
    """Each element's number, or -1."""
    numbers = np.empty(hashes.size, np.int64)
    pieces = [slice(at, at + _PIECE) for at in range(0, hashes.size, _PIECE)]
    parallel.run(lambda piece: _look_up(known, hashes[piece], numbers[piece]), pieces, threads)
    return numbers


def everything() -> Vocabulary:
    """A stand-in, only for `may_hold`, that turns nothing away."""
    empty = census([divided(np.empty(0, np.uint64), np.zeros(1, np.int64))], 1)
    empty.sieve.fill(0xFF)
    return empty
