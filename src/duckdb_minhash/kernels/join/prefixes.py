"""Lists of postings for the rows of large buckets, by their rarest elements.

With the elements of every set in one order, two sets that reach the threshold share one of the
first few, and the place of the first shared one bounds their overlap. That loses no pair, and it
lets rows of one template that differ in rare tokens pass each other by.
"""

import math

import numpy as np

from .. import ragged, sets
from ..jit import Halves, IndexIn, Ints, U, Words, WordsIn, helper, kernel
from ..mixing import mix
from ..sets import Sets

HEADER = 3  # of a list, as postings.py describes it

_COUNT_SHIFT = U(40)  # an element's place in the order: its count, then 40 bits of its hash
_MOST_COUNTED = (1 << 24) - 1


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


def post_rarest(
    rows: np.ndarray, crowd: Sets, salts: np.ndarray, threshold: float, right_rows: int
) -> tuple[np.ndarray, ...]:
    """The lists for a crowd of rows; and who visits them, where, with how many elements left."""
    sizes = crowd.sizes
    total = int(sizes.sum())
    capacity = int(total * (1 - threshold)) + rows.size + 1
    owners, remaining = np.empty((2, capacity), np.int32)
    tokens, classes = np.empty((2, capacity), np.uint64)
    counts = np.zeros(1 << min(total.bit_length(), 24), np.uint32)
    heap = np.empty(sizes.max(initial=0) + 1, np.uint64)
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
