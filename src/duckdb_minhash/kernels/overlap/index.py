"""The side that is searched: for each element, the groups that hold it."""

from typing import Any, NamedTuple

import numpy as np

from .. import parallel
from ..jit import Index, IndexIn, Ints, Shorts, U, helper, kernel
from ..lanes import SHORTS
from .groups import Groups
from .vocabulary import Vocabulary, postings
from .weights import Weights

# A bitmap is made of blocks of SHORTS lanes. Bit b of lane i stands for the block's group
# b * SHORTS + i, so that testing one bit in every lane reads a run of groups.
BLOCK = 16 * SHORTS
COMMON = 64  # an element in one group of so many is quicker to read from a bitmap than from a list


class Postings(NamedTuple):
    """Element n's list is holders[known.offsets[n] : known.offsets[n + 1]], in ascending order."""

    groups: Groups
    known: Vocabulary
    holders: Ints
    weights: Index  # of each element; empty if all are 1
    places: Index  # where each element's bitmap begins, or -1
    bitmaps: Shorts
    skips: Ints  # how many holders after this one are known to be spent, if it is


@helper
def first_at_least(values: Any, start: int, end: int, value: Any) -> int:
    """The first place in the ascending values[start:end] with at least `value`, or `end`."""
    while start < end:
        middle = (start + end) >> 1
        below = values[U(middle)] < value
        start, end = (middle + 1 if below else start), (end if below else middle)
    return start


@kernel
def _draw(index: Postings, elements: IndexIn) -> None:
    for n in elements:
        for at in range(index.known.offsets[n], index.known.offsets[n + 1]):
            holder = U(index.holders[U(at)])
            lane = holder // U(BLOCK) * U(SHORTS) + holder % U(SHORTS)
            index.bitmaps[U(index.places[n]) + lane] |= U(1) << (holder % U(BLOCK) // U(SHORTS))


def padded(count: int) -> int:
    """`count` groups, rounded up to whole blocks."""
    return count + -count % BLOCK


def build(groups: Groups, weights: Weights | None, threads: int) -> Postings:
    known, holders = postings(groups.sets, threads)
    room = padded(groups.starts.size)
    common = np.flatnonzero(known.counts >= max(room // COMMON, 1))
    places = np.full(known.keys.size, -1)
    places[common] = np.arange(common.size) * (room // 16)
    index = Postings(
        groups,
        known,
        holders,
        weights.of(known.keys, threads) if weights else np.empty(0, np.int64),
        places,
        np.zeros(common.size * room // 16, np.uint16),
        np.zeros(holders.size, np.int32),
    )
    tasks = np.array_split(common, min(holders.size // (1 << 16) + 1, 8 * threads))
    parallel.run(lambda elements: _draw(index, elements), tasks, threads)
    return index
