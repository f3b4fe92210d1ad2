"""Searching by lists: add up the rarest, then try to rule out every other group by a bound."""

from ..jit import U, helper
from ..measures import least, needed, score
from .groups import is_spent
from .index import Postings, first_at_least
from .query import TOUCHED, WORK, Query, Scratch, consider, could_place

_MISS = 4  # scoring that gains nothing shows a loose bound, so it uses up an allowance faster


@helper
def tally(index: Postings, place: int, s: Scratch) -> None:
    """Add an element's weight to every group in its list."""
    touched, weight = s.state[TOUCHED], s.weights[U(place)]
    for at in range(s.begins[U(place)], s.ends[U(place)]):
        group = U(index.holders[U(at)])
        before = s.tallies[group]
        s.tallies[group], s.touched[U(touched)] = before + weight, group
        touched += before == 0
    s.state[TOUCHED] = touched
    s.state[WORK] += s.ends[U(place)] - s.begins[U(place)]


@helper
def settle(index: Postings, query: Query, rest: int, lowest: int, limit: int, s: Scratch) -> bool:
    """Consider each group with a tally of `lowest` or more, if `rest` more weight could place it.

    Say whether that was done before the work reached `limit`.
    """
    groups = index.groups
    enough = max(lowest, least(query.measure, s.scores[0], query.total) - rest)
    for i in range(s.state[TOUCHED]):
        group = s.touched[U(i)]
        shared = s.tallies[U(group)]
        if shared >= enough and could_place(groups, group, query, shared + rest, s):
            if rest and s.state[WORK] > limit:
                return False
            consider(groups, group, query, -1 if rest else shared, s)
            enough = max(lowest, least(query.measure, s.scores[0], query.total) - rest)
    return True


@helper
def highest_tally(s: Scratch) -> int:
    highest = 0
    for i in range(s.state[TOUCHED]):
        highest = max(highest, s.tallies[U(s.touched[U(i)])])
    return highest


@helper
def _past_spent(index: Postings, start: int, end: int) -> int:
    """The first holder with a free row. The jump is kept, so that linking stays linear."""
    at = start
    while at < end and is_spent(index.groups, index.holders[U(at)]):
        at += 1 + index.skips[U(at)]
    if at > start + 1:
        index.skips[U(start)] = at - start - 1
    return at


@helper
def _from_total(index: Postings, query: Query, at: int, end: int, total: int) -> int:
    """The first holder whose total is at least `total`."""
    group = first_at_least(index.groups.totals, query.low, query.high, total)
    return first_at_least(index.holders, at, end, group)


@helper
def walk(index: Postings, query: Query, first: int, rest: int, limit: int, s: Scratch) -> bool:
    """Score the groups without a tally in the lists from `first` on, which weigh `rest` in all.

    A group that is first met in a list shares nothing in the earlier ones, and a list is in order
    of total and row. So once the bar is high, or is tied, little of any list is read. Say whether
    that was done before the work reached `limit`.
    """
    groups = index.groups
    for turn in range(first, query.lists):
        lightest = least(query.measure, s.scores[0], query.total)
        if rest < lightest:
            break
        place = U(s.order[U(turn)])
        at, end = s.begins[place], s.ends[place]
        if groups.totals[U(index.holders[U(at)])] < lightest:
            at = _from_total(index, query, at, end, lightest)
        at = _past_spent(index, at, end)
        while at < end:
            group, before = index.holders[U(at)], s.state[WORK]
            total = groups.totals[U(group)]
            if before > limit:
                return False
            if rest < needed(query.measure, s.scores[0], total, query.total):
                break
            at += 1
            s.state[WORK] += 4
            if could_place(groups, group, query, rest, s):
                if s.tallies[U(group)] == 0 and not consider(groups, group, query, -1, s):
                    limit -= (_MISS - 1) * (s.state[WORK] - before)
            elif groups.firsts[U(group)] >= s.rows[0] or s.scores[0] > score(
                query.measure, min(rest, total), total, query.total
            ):
                at = _from_total(index, query, at, end, total + 1)
            at = _past_spent(index, at, end)
        rest -= s.weights[place]
    return True
