"""The loop that walks a row's lists, has the candidates verified, and reports matches.

Threads probe different rows at once. What they share in `Shared` only ever gains true facts, so a
stale read costs time and never changes a result.
"""

from typing import Any, NamedTuple

from ..jit import Bytes, Floats, Halves, Index, IndexIn, Ints, Signed, U, helper, kernel
from ..lanes import HALVES, prefetch, trailing_zeros
from ..measures import needed, score
from .graph import root, unite
from .postings import HEADER, SHORT, Postings, length, within_reach
from .verifying import Rows, enter, least_apart, share_a_band, verify

# What each row reports of the earlier rows that match it.
ALL = 0  # every one
BEST = 1  # the `top` most similar, the earlier on a tie
LINKS = 2  # one from each component, which it thereby joins
FIRST_KEPT = 3  # the earliest that stays

# A row's fate under FIRST_KEPT. It is OPEN while its earliest possible keeper's is.
KEPT, OPEN, DROPPED = range(3)

_STEPS = 1 << 24  # between looks at the clock
_NARROW = 256  # words of a bitmap that is compared at each meeting. A wider one is compared once


class Question(NamedTuple):
    mode: int
    top: int  # the most matches that a row reports
    measure: int
    threshold: float
    targets: int  # only rows below it can be matched


class Shared(NamedTuple):
    """Each is empty in the modes that do not use it."""

    parents: Ints  # LINKS: a union-find
    fates: Bytes  # FIRST_KEPT
    guesses: Ints  # of an open row, the keeper that it waits for, plus 1
    guessed_scores: Floats
    skips: Ints  # at a place in the lists, how many further rows are settled if this one is


class Scratch(NamedTuple):
    """One thread's. The output has a spare place for every row."""

    seen: Ints  # the turn in which each row was last verified
    turn: Index
    table: Halves
    held: Bytes
    probers: Ints
    others: Ints
    scores: Floats


@helper
def _is_settled(mode: int, shared: Shared, x: int, y: int) -> bool:
    """Whether a match with y would tell x nothing."""
    if mode == LINKS:
        return root(shared.parents, x) == root(shared.parents, y)
    return mode == FIRST_KEPT and shared.fates[U(y)] == DROPPED


@helper
def _skip_settled(mode: int, shared: Shared, lists: Ints, x: int, at: int, stop: int) -> int:
    first = at
    while at < stop and _is_settled(mode, shared, x, lists[U(at)]):
        at += shared.skips[U(at)] + 1
    if at - first > 8:  # most of `skips` is never written, and so takes no memory
        shared.skips[U(first)] = at - first - 1
    return at


@helper
def _most_apart(measure: int, floor: float) -> float:
    """The share of two sets' summed sizes that can be in only one, if they reach `floor`.

    There is such a share only for the measures of a join: Jaccard and agreement.
    """
    return 1 - needed(measure, floor, 1, 1)


@helper
def _is_near(rows: Rows, slack: float, x: int, y: int) -> bool:
    sizes = Signed(rows.bitmaps[U(x), 0]) + Signed(rows.bitmaps[U(y), 0])
    return least_apart(rows.bitmaps, x, y) <= slack * sizes


@helper
def _next_candidate(
    rows: Rows, lists: Ints, slack: float, x: int, remaining: int, limit: int, places: Any
) -> int:
    """The next place of a row that may be near x or is past `limit`; or where the rows stop."""
    at, stop, count = places
    size = Signed(rows.bitmaps[U(x), 0])
    while at < stop and lists[U(at)] < limit:
        left = (U(1) << U(min(stop - at, HALVES))) - U(1)
        if count > SHORT:
            left &= within_reach(lists, at + count, size, remaining, slack)
        while left:
            y = lists[U(at + trailing_zeros(left))]
            if y >= limit or rows.bitmaps.shape[1] > _NARROW or _is_near(rows, slack, x, y):
                return at + trailing_zeros(left)
            left &= left - U(1)
        at += HALVES
    return min(at, stop)


@helper
def _fetch_ahead(rows: Rows, postings: Postings, x: int) -> None:
    """Ask for the buckets of the row after next, and for the first bitmap of the next row's."""
    for band in range(postings.by_band.shape[0] * (x + 2 < rows.scopes.size)):
        prefetch(postings.lists, postings.by_band[U(band), U(x + 2)])
        first = postings.lists[U(postings.by_band[U(band), U(x + 1)] + HEADER)]
        prefetch(rows.bitmaps, first * rows.bitmaps.shape[1])


@helper
def _worst(own: Scratch, start: int, end: int) -> int:
    worst = start
    for i in range(start + 1, end):
        tied = own.scores[i] == own.scores[worst] and own.others[i] > own.others[worst]
        worst = i if own.scores[i] < own.scores[worst] or tied else worst
    return worst


@helper
def _look(
    rows: Rows, postings: Postings, asked: Question, shared: Shared, own: Scratch, x: int, n: int
) -> tuple[int, int]:
    """Append x's matches at n. Returns where they end, and the work done."""
    lists, bands, mode = postings.lists, postings.by_band.shape[0], asked.mode
    size, limit = Signed(rows.bitmaps[U(x), 0]), min(x, asked.targets)
    floor, tie = asked.threshold, limit  # a match needs more than `floor`, or as much and y < tie
    slack = _most_apart(asked.measure, floor)
    before, worst, steps, entered = n, n, 0, False
    own.turn[0] += 1
    _fetch_ahead(rows, postings, x)
    for visit in range(postings.offsets[U(x)] - bands, postings.offsets[U(x + 1)]):
        band = visit - postings.offsets[U(x)] + bands
        header = Signed(
            postings.by_band[U(band), U(x)] if band < bands else postings.by_element[U(visit)]
        )
        remaining = size if band < bands else Signed(postings.remaining[U(visit)])
        if band >= bands:
            prefetch(lists, postings.by_element[U(min(visit + 4, postings.by_element.size - 1))])
        while lists[U(header)]:
            at, count = header + HEADER, Signed(lists[U(header)])
            most = min(remaining, lists[U(header + 2)])
            bound = score(asked.measure, most, size, lists[U(header + 1)])
            stop, header, steps = at + count, header + length(count), steps + 1
            while bound >= floor and at < stop:
                end = limit if bound > floor else min(limit, tie)
                passed = _next_candidate(rows, lists, slack, x, remaining, end, (at, stop, count))
                at, steps = passed, steps + passed - at
                if at == stop or lists[U(at)] >= end:
                    break
                y = lists[U(at)]
                if mode >= LINKS and _is_settled(mode, shared, x, y):
                    at = max(_skip_settled(mode, shared, lists, x, at, stop), at + 1)
                    continue
                at += 1
                if own.seen[U(y)] == own.turn[0]:
                    continue
                own.seen[U(y)] = own.turn[0]
                if rows.bitmaps.shape[1] > _NARROW and not _is_near(rows, slack, x, y):
                    steps += rows.bitmaps.shape[1]
                    continue
                if not entered:
                    enter(rows, own.table, x)
                    entered = True
                found = verify(rows, asked.measure, floor, own.table, own.held, x, y)
                steps += size
                if found < floor or (found == floor and y > tie):
                    continue
                if band >= bands and not share_a_band(rows, x, y):
                    continue
                to = worst if n - before == asked.top else n
                own.probers[to], own.others[to], own.scores[to] = x, y, found
                n += to == n
                if mode == LINKS:
                    unite(shared.parents, x, y)
                elif mode == FIRST_KEPT:
                    limit = y
                elif n - before == asked.top:
                    worst = _worst(own, before, n)
                    floor, tie = own.scores[worst], own.others[worst]
                    slack = _most_apart(asked.measure, floor)
    return n, steps


@kernel
def probe(
    rows: Rows, postings: Postings, asked: Question, shared: Shared, own: Scratch, probers: IndexIn
) -> tuple[int, int]:
    """Probe rows until the output is full or much work is done: the matches, and the rows done."""
    n, steps, done = 0, 0, 0
    while done < probers.size and n < own.probers.size - own.seen.size and steps < _STEPS:
        x, done, before = probers[done], done + 1, n
        guess = shared.guesses[x] - 1 if asked.mode == FIRST_KEPT else -1
        if guess >= 0 and shared.fates[guess] == KEPT:
            own.probers[n], own.others[n], own.scores[n] = x, guess, shared.guessed_scores[x]
            n += 1
        else:
            n, work = _look(rows, postings, asked, shared, own, x, n)
            steps += work
        if asked.mode == FIRST_KEPT:
            if n == before:
                shared.fates[x] = KEPT
            elif shared.fates[own.others[before]] == KEPT:
                shared.fates[x] = DROPPED
            else:
                n = before
                shared.guesses[x], shared.guessed_scores[x] = own.others[n] + 1, own.scores[n]
    return n, done
