"""Where a row looks for its matches.

A small bucket is simply scanned. The rows of large buckets are indexed by their rarest elements
instead: with the elements of every set in one order, two sets that reach the threshold share one
of the first few, and the place of the first shared one bounds their overlap. That loses no pair,
and it lets rows of one template that differ in rare tokens pass each other by.

Both kinds are lists in one array of postings. A list is a header of HEADER numbers, then its rows
in ascending order:

    count, size, remaining, row, row, ...

All rows of a list have `size` elements, `remaining` of them from the indexed one on; both are 0
for a bucket. The lists of one element follow each other, and a count of 0 ends them.
"""

import math
from typing import NamedTuple

import numpy as np

from . import ragged, sets
from .buckets import Buckets
from .jit import Bytes, Halves, Index, IndexIn, Ints, IntsIn, U, Words, WordsIn, helper, kernel
from .sets import Sets
from .mixing import mix

HEADER = 3
LARGE_BUCKET = 128

_COUNT_SHIFT = U(40)  # an element's place in the order: its count, then 40 bits of its hash
_MOST_COUNTED = (1 << 24) - 1


class Postings(NamedTuple):
    """Row r visits lists[visits[i]] with remaining[i] elements, for i in offsets[r : r + 2]."""

    lists: np.ndarray
    offsets: np.ndarray
    visits: np.ndarray
    remaining: np.ndarray


@kernel
def _post_buckets(
    rows: IntsIn,
    offsets: IndexIn,
    large: int,
    right_rows: int,
    crowded: Bytes,
    lists: Ints,
    visitors: Ints,
    visits: Ints,
) -> tuple[int, int]:
    at, n = 0, 0
    for bucket in range(offsets.size - 1):
        members = rows[offsets[bucket] : offsets[bucket + 1]]
        if members.size > large:
            for row in members:
                crowded[row] = 1
            continue
        lists[at], lists[at + 1], lists[at + 2] = members.size, 0, 0
        for i in range(members.size):
            lists[at + HEADER + i] = members[i]
            visitors[n], visits[n] = members[i], at
            n += (i > 0) & (members[i] >= right_rows)
        at += HEADER + members.size + 1
        lists[at - 1] = 0
    return at, n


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


@kernel
def _rarest(
    elements: WordsIn,
    starts: IndexIn,
    ends: IndexIn,
    salts: WordsIn,
    threshold: float,
    counts: Halves,
    heap: Words,
    owners: Ints,
    remaining: Ints,
    tokens: Words,
    classes: Words,
) -> int:
    # Elements that collide share a count. Any order is sound; rare first is merely fast.
    mask = U(counts.size - 1)
    for row in range(starts.size):
        for i in range(starts[row], ends[row]):
            counts[(elements[U(i)] ^ salts[row]) & mask] += 1
    n = 0
    for row in range(starts.size):
        size, shared = ends[row] - starts[row], 0
        for i in range(starts[row], ends[row]):
            h = elements[U(i)] ^ salts[row]
            heap[U(shared)] = U(min(counts[h & mask], _MOST_COUNTED)) << _COUNT_SHIFT | h >> U(24)
            shared += counts[h & mask] > 1  # an element that no other row has needs no list
        for at in range(shared // 2 - 1, -1, -1):
            _sift(heap, at, shared)
        for left in range(shared, max(math.ceil(threshold * size - 1e-9), 1) - 1, -1):
            owners[n], remaining[n], tokens[n] = row, left, mix(heap[0])
            classes[n] = mix(tokens[n] ^ U(size << 32 | left))
            n += 1
            heap[0] = heap[left - 1]
            _sift(heap, 0, left - 1)
    return n


def _post_rarest(
    rows: np.ndarray, crowd: Sets, salts: np.ndarray, threshold: float, right_rows: int
) -> tuple[np.ndarray, ...]:
    """The lists for a crowd of rows; and who visits them, where, with how many elements left."""
    sizes = crowd.sizes
    total = int(sizes.sum())
    capacity = int(total * (1 - threshold)) + rows.size + 1
    owners, remaining = np.empty((2, capacity), np.int32)
    tokens, classes = np.empty((2, capacity), np.uint64)
    counts = np.zeros(1 << min(total.bit_length(), 24), np.uint32)
    heap = np.empty(sizes.max() + 1, np.uint64)
    n = _rarest(*crowd, salts, threshold, counts, heap, owners, remaining, tokens, classes)
    owners, remaining = owners[:n], remaining[:n]

    token_of, _ = sets.number(tokens[:n])
    useful = np.bincount(token_of)[token_of] > 1
    posted = np.flatnonzero(useful if right_rows < 0 else useful & (rows[owners] < right_rows))
    list_of, firsts = sets.number(classes[posted])
    members, member_offsets = ragged.group(list_of, firsts.size)
    lengths, firsts = np.diff(member_offsets), posted[firsts]
    order, token_offsets = ragged.group(token_of[firsts], token_of.max(initial=0) + 1)

    before = ragged.offsets_of(HEADER + lengths[order])
    places = np.empty(order.size, np.int64)
    places[order] = before[:-1] + token_of[firsts[order]]  # each earlier element has a closing 0
    lists = np.zeros(before[-1] + token_offsets.size, np.int32)
    lists[places], lists[places + 1] = lengths, sizes[owners[firsts]]
    lists[places + 2] = remaining[firsts]
    lists[ragged.positions(places + HEADER, places + HEADER + lengths)] = rows[
        owners[posted[members]]
    ]

    visiting = np.flatnonzero(useful & (rows[owners] >= right_rows))
    visits = before[token_offsets[token_of[visiting]]] + token_of[visiting]
    return lists, rows[owners[visiting]], visits, remaining[visiting]


@kernel
def _by_visitor(
    visitors: IntsIn, visits: IntsIn, remaining: IntsIn, offsets: Index, out: Ints, left: Ints
) -> None:
    for visitor in visitors:
        offsets[U(visitor + 2)] += 1
    for row in range(2, offsets.size):
        offsets[row] += offsets[row - 1]
    for i in range(visitors.size):
        to = U(offsets[U(visitors[i] + 1)])
        out[to], left[to] = visits[i], remaining[i]
        offsets[U(visitors[i] + 1)] += 1


def post(
    rows: Sets, salts: np.ndarray, bands: list[Buckets], threshold: float, right_rows: int
) -> Postings:
    """Lists in which every row meets each earlier row that shares a bucket and could match it."""
    crowded = np.zeros(salts.size, np.uint8)
    pieces = []
    for members, offsets in bands:
        lists = np.empty(members.size + (HEADER + 1) * offsets.size, np.int32)
        visitors, visits = np.empty((2, members.size + 1), np.int32)
        at, n = _post_buckets(
            members, offsets, LARGE_BUCKET, right_rows, crowded, lists, visitors, visits
        )
        pieces.append((lists[:at], visitors[:n], visits[:n], np.zeros(n, np.int32)))
    if (crowd := np.flatnonzero(crowded)).size:
        pieces.append(_post_rarest(crowd, rows.take(crowd), salts[crowd], threshold, right_rows))
    shift = 0
    for lists, _, visits, _ in pieces:
        visits += shift
        shift += lists.size
    lists, *columns = (np.concatenate(x, dtype=np.int32) for x in zip(*pieces, strict=True))
    offsets = np.zeros(salts.size + 2, np.int64)
    visits, remaining = np.empty((2, columns[0].size), np.int32)
    _by_visitor(*columns, offsets, visits, remaining)
    return Postings(lists, offsets[:-1], visits, remaining)
