"""The few elements by which a set can be found, without losing a pair.

With the elements of every set in one order, two sets that reach the threshold share one of the
first few of each: its prefix. The place of the first shared one bounds their overlap. Any order is
sound, and the rarest first is fast: rows of one template that differ in rare elements never meet.

Under the passage rule, a match must also hold one of any run of a row's windows. A row then asks
for its rarest run if that is rarer than its prefix, and offers all its elements that are asked for.
"""

from typing import NamedTuple

import numpy as np

from .. import measures, parallel, ragged
from ..jit import (
    Bytes,
    BytesIn,
    Index,
    IndexIn,
    Ints,
    Matrix,
    Shorts,
    ShortsIn,
    Signed,
    U,
    Words,
    WordsIn,
    helper,
    kernel,
)
from ..lanes import WIDTH, count_ones, increment, lanes_at_least, load, prefetch, splat, store
from ..sets import Sets
from .rule import Rule

_TOKEN = U((1 << 48) - 1)  # an element's place in the order: its count, then these bits of its hash
_AHEAD = 24  # elements between asking for a count and using it
_FEW = 128  # elements that are quicker to order by comparing all pairs
_COMMON = 64  # from here on, one row in this many is counted, so that threads seldom collide


class Entries(NamedTuple):
    """Row owners[i] has the element tokens[i], and at most remaining[i] that count from there."""

    tokens: Words
    owners: Ints
    remaining: Ints


class _Crowd(NamedTuple):
    """Some rows of a search, by their numbers in it."""

    rows: Index
    starts: Index
    ends: Index
    salts: Words
    runs: Ints


@kernel
def _count(elements: WordsIn, crowd: _Crowd, counts: Shorts) -> None:
    """Elements that collide share a count. Only 1 must be exact: no other row has it."""
    mask = U(counts.size - 1)
    for row in range(crowd.rows.size):
        salt, sampled = crowd.salts[row], crowd.rows[row] % _COMMON == 0
        for i in range(crowd.starts[row], crowd.ends[row]):
            prefetch(counts, (elements[U(min(i + _AHEAD, elements.size - 1))] ^ salt) & mask)
            slot = (elements[U(i)] ^ salt) & mask
            count = counts[slot]
            if count < 2:
                increment(counts, slot)
            elif count < _COMMON:
                counts[slot] = count + 1
            elif sampled and count < 60_000:
                counts[slot] = count + _COMMON


@helper
def _sift(heap: Words, at: int, size: int) -> None:
    value = heap[U(at)]
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += heap[U(min(child + 1, size - 1))] < heap[U(child)]
        if value <= heap[U(child)]:
            break
        heap[U(at)] = heap[U(child)]
        at = child
    heap[U(at)] = value


@helper
def _order_least(values: Words, size: int, count: int, out: Words) -> None:
    """Put the `count` least of the distinct values[:size] in `out`, ascending."""
    if size <= _FEW:  # a value's place is the number of smaller ones, which needs no branch
        store(values, size, splat(~U(0)))
        for i in range(size):
            place = 0
            for at in range(0, size, WIDTH):
                place += WIDTH - count_ones(lanes_at_least(load(values, at), values[U(i)]))
            out[U(place)] = values[U(i)]
        return
    for at in range(size // 2 - 1, -1, -1):
        _sift(values, at, size)
    for i in range(count):
        out[U(i)], values[0] = values[0], values[U(size - i - 1)]
        _sift(values, 0, size - i - 1)


@helper
def _rarest_run(ranks: Words, size: int, run: int) -> tuple[int, int]:
    """Where it starts, and how many other rows have its windows."""
    first, least, cost = 0, 1 << 62, 0
    for i in range(size):
        cost += Signed(ranks[U(i)] >> U(48))
        if i >= run - 1:
            first, least = (i - run + 1, cost) if cost < least else (first, least)
            cost -= Signed(ranks[U(i - run + 1)] >> U(48))
    return first, least


@kernel
def _choose(
    elements: WordsIn,
    crowd: _Crowd,
    measure: int,
    threshold: float,
    counts: ShortsIn,
    complete: bool,
    scratch: Matrix,
    out: Entries,
    common: Ints,
) -> int:
    """If the counts are `complete`, an element that no other row has is passed over."""
    mask, n = U(counts.size - 1), 0
    ranks, heap, least = scratch[0], scratch[1], scratch[2]
    for row in range(crowd.rows.size):
        start, salt, run = crowd.starts[row], crowd.salts[row], crowd.runs[row]
        size, shared = crowd.ends[row] - start, 0
        for i in range(start, start + size):
            prefetch(counts, (elements[U(min(i + _AHEAD, elements.size - 1))] ^ salt) & mask)
            h = elements[U(i)] ^ salt
            others = U(counts[h & mask]) - U(complete)
            ranks[U(i - start)] = heap[U(shared)] = others << U(48) | h >> U(16)
            shared += (others > 0) | (not complete)
        needed, before = measures.least(measure, threshold, size), n
        common[row] = shared if shared >= needed else 0
        first, run_cost = _rarest_run(ranks, size, run) if run else (0, 1 << 62)
        cost = 0
        if shared >= needed and run_cost > shared - needed:
            _order_least(heap, shared, shared - needed + 1, least)
            for i in range(shared - needed + 1):
                cost += Signed(least[U(i)] >> U(48))
                out.tokens[U(n)], out.remaining[U(n)] = least[U(i)] & _TOKEN, shared - i
                n += 1
        if shared >= needed and (cost > run_cost or run_cost <= shared - needed):
            n = before
            for i in range(first, first + run):
                out.tokens[n], out.remaining[n] = ranks[U(i)] & _TOKEN, shared
                n += ranks[U(i)] > _TOKEN
        for i in range(before, n):
            out.owners[i] = crowd.rows[row]
    return n


@kernel
def _offer(elements: WordsIn, crowd: _Crowd, common: IndexIn, asked: BytesIn, out: Entries) -> int:
    mask, n = U(asked.size - 1), 0
    for row in range(crowd.rows.size):
        for i in range(crowd.starts[row], crowd.ends[row] if common[row] else 0):
            token = (elements[U(i)] ^ crowd.salts[row]) >> U(16)
            if asked[token & mask]:
                out.tokens[n], out.owners[n] = token, crowd.rows[row]
                out.remaining[n] = common[row]
                n += 1
    return n


@kernel
def _ask(tokens: WordsIn, asked: Bytes) -> None:
    for token in tokens:
        asked[token & U(asked.size - 1)] = 1


def _empty(capacity: int) -> Entries:
    return Entries(np.empty(capacity, np.uint64), *np.empty((2, capacity), np.int32))


def _first(entries: Entries, count: int) -> Entries:
    return Entries(*(column[:count].copy() for column in entries))


def _crowd(sets: Sets, rows: np.ndarray, salts: np.ndarray, runs: np.ndarray) -> _Crowd:
    return _Crowd(rows, sets.starts[rows], sets.ends[rows], salts[rows], runs[rows])


def _chosen(
    sets: Sets, crowd: _Crowd, rule: Rule, counts: np.ndarray, complete: bool
) -> tuple[Entries, np.ndarray]:
    sizes = crowd.ends - crowd.starts
    longest = np.maximum(sizes * (1 - rule.threshold), np.minimum(sizes, crowd.runs))
    out, common = _empty(int(longest.sum()) + 2 * sizes.size), np.empty(sizes.size, np.int32)
    scratch = np.zeros((3, sizes.max(initial=0) + WIDTH), np.uint64)
    how = rule.measure, rule.threshold, counts, complete
    return _first(out, _choose(sets.elements, crowd, *how, scratch, out, common)), common


def _whole(sets: Sets, salts: np.ndarray) -> _Crowd:
    return _crowd(sets, np.arange(salts.size), salts, np.zeros(salts.size, np.int32))


def sampled_counts(sample: Sets) -> np.ndarray:
    """An order for a table that is never in memory at once, from some of its sets."""
    counts = np.zeros(1 << 21, np.uint16)
    _count(sample.elements, _whole(sample, np.zeros(sample.starts.size, np.uint64)), counts)
    return counts


def prefixes(sets: Sets, rule: Rule, counts: np.ndarray) -> Entries:
    """Every set's prefix, in the order of `sampled_counts`."""
    crowd = _whole(sets, np.zeros(sets.starts.size, np.uint64))
    return _chosen(sets, crowd, rule, counts, False)[0]


def asks_and_offers(
    sets: Sets, rows: np.ndarray, salts: np.ndarray, runs: np.ndarray, rule: Rule, threads: int
) -> tuple[list[Entries], list[Entries]]:
    """For some `rows`, in order. Each match of a row offers an element that the row asks for."""
    offsets = ragged.offsets_of(sets.sizes[rows])
    crowds = [_crowd(sets, rows[x], salts, runs) for x in ragged.shares(offsets, threads)]
    counts = np.zeros(1 << min(int(offsets[-1]).bit_length(), 25), np.uint16)
    parallel.run(lambda crowd: _count(sets.elements, crowd, counts), crowds, threads)
    chosen = parallel.run(lambda crowd: _chosen(sets, crowd, rule, counts, True), crowds, threads)
    asks = [entries for entries, _ in chosen]
    total = sum(entries.tokens.size for entries in asks)
    if not (rule.run and total):
        return asks, asks
    asked = np.zeros(1 << min(total.bit_length() + 4, 24), np.uint8)
    parallel.run(lambda entries: _ask(entries.tokens, asked), asks, threads)

    def offer(i: int) -> Entries:
        crowd, common = crowds[i], chosen[i][1].astype(np.int64)
        sizes = crowd.ends - crowd.starts
        out = _empty(sizes.sum())
        return _first(out, _offer(sets.elements, crowd, common, asked, out))

    return asks, parallel.run(offer, range(len(crowds)), threads)
