"""Where a row looks for its matches.

A small bucket is simply scanned. The rows of large buckets are indexed by their rarest elements
instead. Both kinds are lists in one array. A list is a header, then its rows in ascending order:

    count, size, remaining, row, row, ...

All rows of a list have `size` elements, `remaining` of them from the indexed one on; both are 0
for a bucket. The lists of one element follow each other, and a count of 0 ends them.
"""

from typing import NamedTuple

import numpy as np

from ..buckets import Buckets
from ..jit import Bytes, Index, IndexIn, Ints, IntsIn, U, kernel
from ..ragged import offsets_of
from ..sets import Sets
from .prefixes import HEADER, post_rarest

LARGE_BUCKET = 128


class Postings(NamedTuple):
    """Row r visits lists[visits[i]] with remaining[i] elements, for i in offsets[r : r + 2]."""

    lists: np.ndarray
    offsets: np.ndarray
    visits: np.ndarray
    remaining: np.ndarray


@kernel
def _survey(
    rows: IntsIn, offsets: IndexIn, large: int, right_rows: int, crowded: Bytes, counts: Index
) -> int:
    """Mark the rows of large buckets and count visits to the others; return their lists' length."""
    length = 0
    for bucket in range(offsets.size - 1):
        start, end = offsets[bucket], offsets[bucket + 1]
        for i in range(start, end):
            if end - start > large:
                crowded[U(rows[i])] = 1
            else:
                counts[U(rows[i])] += (i > start) & (rows[i] >= right_rows)
        length += (HEADER + end - start + 1) * (end - start <= large)
    return length


@kernel
def _post_buckets(
    rows: IntsIn,
    offsets: IndexIn,
    large: int,
    right_rows: int,
    at: int,
    lists: Ints,
    cursors: Index,
    visits: Ints,
) -> int:
    for bucket in range(offsets.size - 1):
        members = rows[offsets[bucket] : offsets[bucket + 1]]
        if members.size <= large:
            lists[at] = members.size
            for i in range(members.size):
                lists[at + HEADER + i] = members[i]
                if i > 0 and members[i] >= right_rows:
                    visits[U(cursors[U(members[i])])] = at
                    cursors[U(members[i])] += 1
            at += HEADER + members.size + 1
    return at


def has_crowd(bands: list[Buckets]) -> bool:
    """Without one, rows meet only in their buckets, and so are known to share a band."""
    return any(np.diff(band.offsets).max(initial=0) > LARGE_BUCKET for band in bands)


def post(
    rows: Sets, salts: np.ndarray, bands: list[Buckets], threshold: float, right_rows: int
) -> Postings:
    """Lists in which every row meets each earlier row that shares a bucket and could match it.

    `bands` is emptied on the way, to free its memory.
    """
    crowded, counts = np.zeros(salts.size, np.uint8), np.zeros(salts.size, np.int64)
    length = sum(_survey(*band, LARGE_BUCKET, right_rows, crowded, counts) for band in bands)
    crowd = np.flatnonzero(crowded)
    rare_lists = visitors = rare_visits = left = crowd
    if crowd.size:
        rare_lists, visitors, rare_visits, left = post_rarest(
            crowd, rows.take(crowd), salts[crowd], threshold, right_rows
        )
    # A row's visits to buckets come first. Those to elements are in row order already.
    places = np.arange(visitors.size) + np.cumsum(counts)[visitors]
    offsets = offsets_of(counts + np.bincount(visitors, minlength=salts.size))
    lists = np.zeros(rare_lists.size + length, np.int32)
    visits, remaining = np.empty(offsets[-1], np.int32), np.zeros(offsets[-1], np.int32)
    lists[: rare_lists.size], visits[places], remaining[places] = rare_lists, rare_visits, left
    at, cursors = rare_lists.size, offsets.copy()
    while bands:
        at = _post_buckets(*bands.pop(), LARGE_BUCKET, right_rows, at, lists, cursors, visits)
    return Postings(lists, offsets, visits, remaining)
