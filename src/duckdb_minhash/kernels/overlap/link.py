"""One-to-one matching, best pairs first, without listing the pairs.

Two free rows that are each other's best are a pair of that matching, whatever else it holds. So
every row looks for its best, on all threads, and the mutual ones leave. Where few are mutual, as
when all rows want the same partner, one thread follows best to best until two agree. Scores rise
along such a chain, so it ends, and each link costs three searches at most.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from .. import ragged
from ..jit import Floats, Index, kernel
from .groups import Groups, Side, is_spent
from .index import Postings, build
from .nearest import Rule, prepare
from .query import FOUND, WORK, Scratch, new_scratch
from .search import TASK_WORK, search, search_all

UNLINKED = -1
_FEW = 512  # rows that are quicker to finish on one thread than to index again
_CHAIN_WORK = 16 * TASK_WORK  # between two chances to stop


class _Party(NamedTuple):
    """One side while it is matched. The rows of a group are taken in order."""

    postings: Postings
    group_of: Index  # by row
    wanted: Index  # by group: its best row when it last looked, or UNLINKED
    scores: Floats  # by group: that row's


class Links(NamedTuple):
    """By row of the first side: its partner or UNLINKED, and their score."""

    partners: np.ndarray
    scores: np.ndarray


def _free(groups: Groups) -> np.ndarray:
    """The rows that are neither linked nor known to have no partner."""
    return groups.members[ragged.positions(groups.heads, groups.stops)]


def _party(index: Postings, rows: int) -> _Party:
    groups, group_of = index.groups, np.empty(rows, np.int64)
    count = groups.starts.size
    group_of[_free(groups)] = np.repeat(np.arange(count), groups.stops - groups.heads)
    return _Party(index, group_of, np.full(count, UNLINKED), np.zeros(count))


def _look(
    own: _Party, other: _Party, which: np.ndarray, floors: np.ndarray, measure: int, threads: int
) -> Generator[None]:
    for wave in search_all(other.postings, own.postings.groups, which, floors, measure, 1, threads):
        for found in wave:
            groups = found.groups[found.counts > 0]
            own.wanted[groups], own.scores[groups] = found.rows, found.scores
        yield


def _tied(
    own: _Party, other: _Party, which: np.ndarray, measure: int, threads: int
) -> Generator[None, None, np.ndarray]:
    """Whether a second group is as good as the best. If not, two groups can link all their rows."""
    groups = other.postings.groups
    heads_only = groups._replace(stops=np.minimum(groups.stops, groups.heads + 1))
    index, tied = other.postings._replace(groups=heads_only), np.zeros(own.wanted.size, bool)
    floors = own.scores[which]
    for wave in search_all(index, own.postings.groups, which, floors, measure, 2, threads):
        for found in wave:
            tied[found.groups] = found.counts > 1
        yield
    return tied[which]


def _take(groups: Groups, which: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Remove so many rows from the head of each of these groups, and return them."""
    groups.heads[which] += counts
    return groups.members[ragged.positions(groups.heads[which] - counts, groups.heads[which])]


def _link_mutual(a: _Party, b: _Party, rule: Rule, threads: int, links: Links) -> Generator[None]:
    ours, theirs = a.postings.groups, b.postings.groups
    floors = np.full(a.wanted.size, rule.threshold, np.float64)
    yield from _look(a, b, np.arange(floors.size), floors, rule.measure, threads)
    hopeless, asking = a.wanted == UNLINKED, np.flatnonzero(a.wanted != UNLINKED)
    ours.heads[hopeless] = ours.stops[hopeless]
    asked, offers = b.group_of[a.wanted[asking]], np.full(b.wanted.size, -1.0)
    np.maximum.at(offers, asked, a.scores[asking])
    which = np.flatnonzero(offers >= 0)
    yield from _look(b, a, which, offers[which], rule.measure, threads)
    mutual = b.wanted[asked] == ours.firsts[asking]
    asking, asked = asking[mutual], asked[mutual]
    counts = np.minimum((ours.stops - ours.heads)[asking], (theirs.stops - theirs.heads)[asked])
    several = np.flatnonzero(counts > 1)
    for own, other, which in ((a, b, asking[several]), (b, a, asked[several])):
        tied = yield from _tied(own, other, which, rule.measure, threads)
        counts[several[tied]] = 1
    rows = _take(ours, asking, counts)
    links.partners[rows] = _take(theirs, asked, counts)
    links.scores[rows] = np.repeat(a.scores[asking], counts)


@kernel
def _follow(
    a: _Party,
    b: _Party,
    a_scratch: Scratch,
    b_scratch: Scratch,
    measure: int,
    threshold: float,
    chain: Index,
    cursor: Index,
    partners: Index,
    scores: Floats,
) -> int:
    """Link for a while, and return how many of a's rows were decided.

    `chain` has groups of a and of b in turn. `cursor` has its length, and the next to begin one.
    """
    decided, a_scratch.state[WORK], b_scratch.state[WORK] = 0, 0, 0
    while cursor[1] < a.wanted.size and a_scratch.state[WORK] + b_scratch.state[WORK] < _CHAIN_WORK:
        if cursor[0] == 0:
            if is_spent(a.postings.groups, cursor[1]):
                cursor[1] += 1
                continue
            chain[0], cursor[0] = cursor[1], 1
        length = cursor[0]
        own, other, s = (a, b, a_scratch) if length & 1 else (b, a, b_scratch)
        ours, theirs, group = own.postings.groups, other.postings.groups, chain[length - 1]
        row = own.wanted[group]
        target = other.group_of[row] if row != UNLINKED else 0
        if (
            row == UNLINKED
            or is_spent(theirs, target)
            or theirs.members[theirs.heads[target]] > row
        ):
            floor = other.scores[chain[length - 2]] if length > 1 else threshold
            search(other.postings, ours, group, measure, floor, 1, s)
            if s.state[FOUND] == 0:
                decided += ours.stops[group] - ours.heads[group]
                ours.heads[group], cursor[0] = ours.stops[group], 0
                continue
            row, target = s.rows[1], other.group_of[s.rows[1]]
            own.wanted[group], own.scores[group] = row, s.scores[1]
        if length > 1 and target == chain[length - 2]:
            head = ours.members[ours.heads[group]]
            first, second = (head, row) if length & 1 else (row, head)
            partners[first], scores[first] = second, own.scores[group]
            ours.heads[group] += 1
            theirs.heads[target] += 1
            decided, cursor[0] = decided + 1, length - 2
        else:
            chain[length], cursor[0] = target, length + 1
    return decided


def _link_by_chains(a: _Party, b: _Party, rule: Rule, goal: int, links: Links) -> Generator[None]:
    """Decide `goal` of a's rows, or more."""
    scratches = (
        new_scratch(b.postings, a.postings.groups, 1),
        new_scratch(a.postings, b.postings.groups, 1),
    )
    chain, cursor = np.empty(2 * a.wanted.size + 1, np.int64), np.zeros(2, np.int64)
    while goal > 0 and cursor[1] < a.wanted.size:
        goal -= _follow(a, b, *scratches, rule.measure, rule.threshold, chain, cursor, *links)
        yield


def _unlinked(rows: int) -> Links:
    return Links(np.full(rows, UNLINKED), np.zeros(rows))


def link(first: Side, second: Side, rule: Rule, threads: int) -> Generator[float, None, Links]:
    """Match two sides, best with the smaller first. Now and then it yields the share done."""
    links = _unlinked(first.totals.size)
    ours, theirs = np.arange(first.totals.size), np.arange(second.totals.size)
    while ours.size and theirs.size:
        groups, index = prepare(first.take(ours), second.take(theirs), rule, threads)
        a, b = _party(build(groups, rule.weights, threads), ours.size), _party(index, theirs.size)
        new = _unlinked(ours.size)
        done = 1 - ours.size / first.totals.size
        yield from (done for _ in _link_mutual(a, b, rule, threads, new))
        left = int((groups.stops - groups.heads).sum())
        if left <= _FEW or left > 0.75 * ours.size:
            goal = left if left <= _FEW else left // 2
            yield from (done for _ in _link_by_chains(a, b, rule, goal, new))
        linked = np.flatnonzero(new.partners != UNLINKED)
        links.partners[ours[linked]] = theirs[new.partners[linked]]
        links.scores[ours[linked]] = new.scores[linked]
        ours, theirs = ours[np.sort(_free(groups))], theirs[np.sort(_free(index.groups))]
    return links
