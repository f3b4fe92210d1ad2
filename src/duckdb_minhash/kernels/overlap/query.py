"""One row's search: its lists, the best rows so far, and scoring a group in full."""

from typing import Any, NamedTuple

import numpy as np

from ..jit import Floats, Halves, Index, Ints, Shorts, Signed, U, Words, helper
from ..lanes import count_ones, prefetch
from ..measures import score
from ..sets import find, new_table
from .groups import Groups
from .index import Postings, first_at_least, padded
from .vocabulary import number_of

NOBODY = (1 << 63) - 1  # a row that loses every tie
SCORED = -(1 << 62)  # the tally of a group that needs no second look
_FREE = 0xFFFFFFFF
_RANKS = 64

# Scratch.state: rows in the heap, groups in `touched`, and the work done, in postings.
FOUND, TOUCHED, WORK = 0, 1, 2


class Scratch(NamedTuple):
    """One thread's working memory."""

    state: Index
    scores: Floats  # [0] and rows[0] are the bar to beat. From [1], a heap with the worst on top
    rows: Index
    tallies: Index  # of each group; zero between searches
    counts: Shorts  # the same, for a sweep
    touched: Ints  # the groups with a tally
    table: Halves  # finds an element's place in the query
    ranks: Index
    # By place in the query:
    slots: Index
    weights: Index
    begins: Index  # of its list
    ends: Index
    places: Index  # of its bitmap
    order: Index  # the places that have a list, rarest first


def new_scratch(index: Postings, queries: Groups, top: int) -> Scratch:
    groups, largest = index.groups.starts.size, int(queries.sets.sizes.max(initial=0))
    return Scratch(
        np.zeros(16, np.int64),  # a cache line of its own
        np.empty(top + 16, np.float64),
        np.empty(top + 16, np.int64),
        np.zeros(groups, np.int64),
        np.zeros(padded(groups), np.uint16),
        np.empty(groups + 1, np.int32),
        new_table(largest),
        np.empty(_RANKS + 1, np.int64),
        *np.zeros((6, largest + 1), np.int64),
    )


class Query(NamedTuple):
    elements: Words
    total: int
    measure: int
    top: int
    low: int  # its scope's groups are range(low, high)
    high: int
    lists: int  # how many of its elements have one
    weight: int  # of those elements
    postings: int  # in their lists
    mask: Any  # of Scratch.table


@helper
def _rank(length: int) -> int:
    """Twice the logarithm: lists need only be roughly in order."""
    bits = U(length) * U(length)
    for shift in (1, 2, 4, 8, 16, 32):
        bits |= bits >> U(shift)
    return count_ones(bits)


@helper
def begin(index: Postings, queries: Groups, q: int, measure: int, top: int, s: Scratch) -> Query:
    """Find the lists of group `q` of `queries`, within its scope, and order them."""
    elements, scopes = queries.elements[queries.starts[q] : queries.ends[q]], index.groups.scopes
    low, high, scope = 0, scopes.size, queries.scopes[q]
    if high and (scopes[0] != scope or scopes[high - 1] != scope):
        low = first_at_least(scopes, 0, high, scope)
        high = first_at_least(scopes, low, high, scope + 1)
    mask = U(min(s.table.size, 16 << (_rank(elements.size) >> 1)) - 1)
    for i in range(elements.size):  # a loop of its own, so that the cache misses overlap
        s.places[U(i)] = n = number_of(index.known, elements, i, 0, elements.size)
        prefetch(index.known.offsets, n)
        prefetch(index.places, n)
    for rank in range(_RANKS + 1):
        s.ranks[U(rank)] = 0
    weight, postings = 0, 0
    for place in range(elements.size):
        i, n = U(place), s.places[U(place)]
        slot, _ = find(s.table, mask, elements, 0, place, elements[i])
        s.table[slot], s.slots[i] = i, slot
        start, end = 0, 0
        if n >= 0:
            start, end = index.known.offsets[U(n)], index.known.offsets[U(n + 1)]
            s.weights[i] = index.weights[U(n)] if index.weights.size else 1
            s.places[i] = index.places[U(n)]
            if high - low < scopes.size:
                start = first_at_least(index.holders, start, end, low)
                end = first_at_least(index.holders, start, end, high)
        s.begins[i], s.ends[i] = start, end
        prefetch(index.holders, start)
        s.ranks[U(_rank(end - start))] += end > start
        weight += s.weights[i] * (end > start)
        postings += end - start
    lists = 0
    for rank in range(_RANKS + 1):
        s.ranks[U(rank)], lists = lists, lists + s.ranks[U(rank)]
    for place in range(elements.size):
        if s.ends[U(place)] > s.begins[U(place)]:
            rank = _rank(s.ends[U(place)] - s.begins[U(place)])
            s.order[U(s.ranks[U(rank)])] = place
            s.ranks[U(rank)] += 1
    s.state[WORK] += 4 * elements.size + _RANKS
    return Query(
        elements, queries.totals[q], measure, top, low, high, lists, weight, postings, mask
    )


@helper
def finish(query: Query, s: Scratch) -> None:
    """Leave the scratch as a search expects it, but for the heap."""
    for i in range(query.elements.size):
        s.table[U(s.slots[U(i)])] = _FREE
    for i in range(s.state[TOUCHED]):
        s.tallies[U(s.touched[U(i)])] = 0
    s.state[TOUCHED] = 0


@helper
def beats(s: Scratch, value: float, row: int, place: int) -> bool:
    """Whether this score and row come before those at `place`."""
    other = s.scores[U(place)]
    return (value > other) | ((value == other) & (row < s.rows[U(place)]))


@helper
def sink(s: Scratch, value: float, row: int, size: int) -> None:
    """Put a row in place of the worst in a heap of `size`."""
    at = 1
    while 2 * at <= size:
        child = 2 * at
        child += child < size and beats(s, s.scores[U(child)], s.rows[U(child)], child + 1)
        if not beats(s, value, row, child):
            break
        s.scores[U(at)], s.rows[U(at)] = s.scores[U(child)], s.rows[U(child)]
        at = child
    s.scores[U(at)], s.rows[U(at)] = value, row


@helper
def offer(groups: Groups, group: int, value: float, top: int, s: Scratch) -> bool:
    """Give a group's rows their places among the best. Say whether any got one."""
    taken = False
    for member in range(groups.heads[U(group)], groups.stops[U(group)]):
        row = groups.members[U(member)]
        if not beats(s, value, row, 0):
            break
        taken = True
        if s.state[FOUND] == top:
            sink(s, value, row, top)
        else:
            s.state[FOUND] += 1
            at = s.state[FOUND]
            while at > 1 and not beats(s, value, row, at >> 1):
                s.scores[U(at)], s.rows[U(at)] = s.scores[U(at >> 1)], s.rows[U(at >> 1)]
                at >>= 1
            s.scores[U(at)], s.rows[U(at)] = value, row
        if s.state[FOUND] == top:
            s.scores[0], s.rows[0] = s.scores[1], s.rows[1]
    return taken


@helper
def could_place(groups: Groups, group: int, query: Query, most: int, s: Scratch) -> bool:
    """Whether a group would beat the bar if it shared a weight of `most`."""
    total = groups.totals[U(group)]
    bound = score(query.measure, min(most, total), total, query.total)
    if bound < s.scores[0] or groups.heads[U(group)] == groups.stops[U(group)]:
        return False
    return beats(s, bound, groups.members[U(groups.heads[U(group)])], 0)


@helper
def consider(groups: Groups, group: int, query: Query, shared: int, s: Scratch) -> bool:
    """Offer a group, once. `shared` is what it shares, or -1 to have that counted."""
    if s.tallies[U(group)] == 0:
        s.touched[U(s.state[TOUCHED])] = group
        s.state[TOUCHED] += 1
    s.tallies[U(group)] = SCORED
    if shared < 0:
        shared, size = 0, query.elements.size
        for i in range(groups.starts[U(group)], groups.ends[U(group)]):
            slot, held = find(s.table, query.mask, query.elements, 0, size, groups.elements[U(i)])
            shared += s.weights[min(U(s.table[slot]), U(size))] & -Signed(held)
        s.state[WORK] += cost_of_scoring(groups.ends[U(group)] - groups.starts[U(group)])
    value = score(query.measure, shared, groups.totals[U(group)], query.total)
    return offer(groups, group, value, query.top, s)


@helper
def cost_of_scoring(size: int) -> int:
    """In postings. Most of it, for a short set, is the wait for its elements."""
    return 24 + size
