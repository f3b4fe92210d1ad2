"""Searching by bitmaps: add up what every group shares, in 16-bit lanes.

It serves a row that has no close match, for which no bound rules out the long lists. Weights are
rounded up to fit the lanes, so a count is a bound, and groups that pass it are scored in full.
"""

from typing import Any

from ..jit import Signed, U, helper
from ..lanes import SHORTS, lanes_at_least, load, store, trailing_zeros, where_at_least
from ..measures import least, needed
from .index import BLOCK, Postings, first_at_least
from .query import WORK, Query, Scratch, consider, could_place

NEVER = 1 << 61  # the cost of a sweep that cannot be done
_LANE = 0xFFFF
_TILE = 4 * SHORTS  # groups whose counts are in registers at once
_STRIDE = 6  # bitmaps between two looks at whether a tile can still place

# Estimates, in units of a posting that is added to a tally:
_POSTINGS_A_UNIT = 3
_GROUPS_A_UNIT = 400  # in one bitmap
_UPKEEP = 6  # bitmaps that cost as much as reading and clearing the counts


@helper
def cost_of_sweep(query: Query, s: Scratch) -> int:
    """In postings."""
    if query.lists > _LANE // 4:
        return NEVER
    bitmaps, postings = _UPKEEP, 0
    for turn in range(query.lists):
        place = U(s.order[U(turn)])
        bitmaps += s.places[place] >= 0
        postings += (s.ends[place] - s.begins[place]) * (s.places[place] < 0)
    groups = query.high - query.low + _TILE
    return postings // _POSTINGS_A_UNIT + bitmaps * groups // _GROUPS_A_UNIT


@helper
def _count_rare(index: Postings, query: Query, unit: int, s: Scratch) -> int:
    """Count the lists without a bitmap, and return how many others there are.

    The lists are then done with. For the i-th bitmap, `order` gets its place, `begins` its weight
    and `ends` the weight from it on.
    """
    for turn in range(query.lists):
        place = U(s.order[U(turn)])
        if s.places[place] < 0:
            weight = (s.weights[place] + unit - 1) // unit
            for at in range(s.begins[place], s.ends[place]):
                s.counts[U(index.holders[U(at)])] += weight
            s.state[WORK] += (s.ends[place] - s.begins[place]) // _POSTINGS_A_UNIT
    bitmaps, rest = 0, 0
    for turn in range(query.lists):
        place = U(s.order[U(turn)])
        s.order[U(bitmaps)] = s.places[place]
        s.begins[U(bitmaps)] = (s.weights[place] + unit - 1) // unit
        bitmaps += s.places[place] >= 0
    for i in range(bitmaps - 1, -1, -1):
        rest += s.begins[U(i)]
        s.ends[U(i)] = rest
    return bitmaps


@helper
def _add(counts: Any, bits: Any, bit: int, weight: int) -> Any:
    return where_at_least(bits & bit, 1, counts + weight, counts)


@helper
def _count_common(index: Postings, tile: int, bitmaps: int, need: int, s: Scratch) -> int:
    """Add the bitmaps to a tile's counts, unless none can reach `need`. Return how many it read.

    That is one more than `bitmaps` if some count does reach it.
    """
    a, b = load(s.counts, tile), load(s.counts, tile + SHORTS)
    c, d = load(s.counts, tile + 2 * SHORTS), load(s.counts, tile + 3 * SHORTS)
    lane, bit = tile // BLOCK * SHORTS, 1 << (tile % BLOCK // SHORTS)
    done = 0
    while True:
        short = max(need - (s.ends[U(done)] if done < bitmaps else 0), 0)
        first = lanes_at_least(a, short) | lanes_at_least(b, short)
        if not first | lanes_at_least(c, short) | lanes_at_least(d, short):
            return done
        if done == bitmaps:
            break
        for i in range(done, min(done + _STRIDE, bitmaps)):
            bits, weight = load(index.bitmaps, s.order[U(i)] + lane), s.begins[U(i)]
            a, b = _add(a, bits, bit, weight), _add(b, bits, bit << 1, weight)
            c, d = _add(c, bits, bit << 2, weight), _add(d, bits, bit << 3, weight)
        done = min(done + _STRIDE, bitmaps)
    store(s.counts, tile, a)
    store(s.counts, tile + SHORTS, b)
    store(s.counts, tile + 2 * SHORTS, c)
    store(s.counts, tile + 3 * SHORTS, d)
    return bitmaps + 1


@helper
def _sweep_tile(
    index: Postings, query: Query, tile: int, bitmaps: int, unit: int, s: Scratch
) -> int:
    """Consider a tile's groups, and return how many bitmaps that took."""
    groups, measure = index.groups, query.measure
    low, high = max(tile, query.low), min(tile + _TILE, query.high)
    lightest = least(measure, s.scores[0], query.total)
    weight = needed(measure, s.scores[0], max(groups.totals[U(low)], lightest), query.total)
    if weight > query.weight or groups.totals[U(high - 1)] < lightest:
        return 0
    need = int(weight * (1 / unit)) + 1
    done = _count_common(index, tile, bitmaps, need, s)
    for run in range(tile, tile + _TILE * (done > bitmaps), SHORTS):
        passed = lanes_at_least(load(s.counts, run), need)
        while passed:
            group = run + trailing_zeros(passed)
            passed &= passed - U(1)
            most = min(Signed(s.counts[U(group)]) * unit, query.weight)
            s.state[WORK] += 2
            fresh = low <= group < high and could_place(groups, group, query, most, s)
            if fresh and s.tallies[U(group)] >= 0:
                consider(groups, group, query, most if unit == 1 else -1, s)
    return done


@helper
def sweep(index: Postings, query: Query, s: Scratch) -> None:
    """Consider every group of the query's scope that has not been."""
    unit = query.weight // (_LANE - query.lists) + 1
    bitmaps = _count_rare(index, query, unit, s)
    # The best groups tend to have totals near the query's, and meeting them early raises the bar.
    first, stop = query.low // _TILE, (query.high - 1) // _TILE + 1
    middle = first_at_least(index.groups.totals, query.low, query.high - 1, query.total) // _TILE
    read = 0
    for step in range(stop - first):
        tile = (middle + step if middle + step < stop else stop - 1 - step) * _TILE
        read += _sweep_tile(index, query, tile, bitmaps, unit, s) + _UPKEEP
        for run in range(tile, tile + _TILE, SHORTS):
            store(s.counts, run, load(s.counts, run) & 0)
    s.state[WORK] += read * _TILE // _GROUPS_A_UNIT
