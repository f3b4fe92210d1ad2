"""The best rows of an index for each of many queries."""

import threading
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .. import parallel
from ..jit import Floats, Index, IndexIn, U, helper, kernel
from .groups import Groups
from .index import Postings
from .lists import highest_tally, settle, tally, walk
from .query import (
    FOUND,
    NOBODY,
    WORK,
    Scratch,
    begin,
    cost_of_scoring,
    finish,
    new_scratch,
    sink,
)
from .sweep import NEVER, cost_of_sweep, sweep

TASK_WORK = 1 << 21  # in postings: some milliseconds
_TASKS_A_THREAD = 16  # between two chances to stop
_ROOM = 1 << 18  # results of one call of the kernel
_GROWTH = 4


@helper
def search(
    index: Postings, queries: Groups, q: int, measure: int, floor: float, top: int, s: Scratch
) -> None:
    """Fill the heap with the `top` best rows for group `q` that score `floor` or more.

    Each round tallies more of the rarest lists, then tries to finish by bounds with as much work
    again. The rounds grow until one succeeds, or until a sweep is the cheaper way.
    """
    s.state[FOUND], s.scores[0], s.rows[0] = 0, floor, NOBODY
    query = begin(index, queries, q, measure, top, s)
    by_sweep, scoring = cost_of_sweep(query, s), cost_of_scoring(query.elements.size)
    allowance = (min(top, 8) + 2) * scoring
    turn, rest, tallied = 0, query.weight, 0
    while True:
        if query.postings <= _GROWTH * allowance:
            allowance = query.postings
        while turn < query.lists:
            place = s.order[U(turn)]
            length = s.ends[U(place)] - s.begins[U(place)]
            if tallied + length > allowance:
                break
            tally(index, place, s)
            turn, rest, tallied = turn + 1, rest - s.weights[U(place)], tallied + length
        done = False
        for leaders in (True, False):  # they come first, to raise the bar
            lowest = highest_tally(s) if leaders else 1
            limit = s.state[WORK] + (min(top, 8) * scoring if leaders else allowance)
            if leaders or walk(index, query, turn, rest, limit, s):
                done = settle(index, query, rest, max(lowest, 1), limit, s) and not leaders
        if done:
            break
        allowance = min(allowance * _GROWTH, NEVER // _GROWTH)
        if by_sweep < min(query.postings - tallied, _GROWTH * allowance):
            sweep(index, query, s)
            break
    finish(query, s)


@kernel
def _search_each(
    index: Postings,
    queries: Groups,
    which: IndexIn,
    floors: Floats,
    measure: int,
    top: int,
    s: Scratch,
    counts: Index,
    rows: Index,
    scores: Floats,
) -> int:
    """Return how many queries there was room and time for."""
    n = 0
    for i in range(which.size):
        if n + top > rows.size or s.state[WORK] > 2 * TASK_WORK:
            return i
        search(index, queries, which[i], measure, floors[i], top, s)
        counts[i] = found = s.state[FOUND]
        for size in range(found, 0, -1):
            rows[U(n + size - 1)], scores[U(n + size - 1)] = s.rows[1], s.scores[1]
            sink(s, s.scores[U(size)], s.rows[U(size)], size - 1)
        n += found
        s.state[WORK] += 8 * found
    return which.size


class Found(NamedTuple):
    """The results of some queries, end to end, each one's best first."""

    groups: np.ndarray
    counts: np.ndarray
    rows: np.ndarray
    scores: np.ndarray
    work: int


def search_all(
    index: Postings,
    queries: Groups,
    which: np.ndarray,
    floors: np.ndarray,
    measure: int,
    top: int,
    threads: int,
) -> Iterator[list[Found]]:
    """Search for the groups `which`, each with its floor: in no order, and in short waves."""
    top = max(min(top, index.groups.members.size), 1)
    scratches: dict[int, Scratch] = {}

    def work(part: range) -> Found:
        thread = threading.get_ident()
        if thread not in scratches:
            scratches[thread] = new_scratch(index, queries, top)
        s, own = scratches[thread], slice(part.start, part.stop)
        room, s.state[WORK] = min(top * len(part), top + _ROOM), 0
        out = np.empty(len(part), np.int64), np.empty(room, np.int64), np.empty(room)
        done = _search_each(index, queries, which[own], floors[own], measure, top, s, *out)
        counts = out[0][:done]
        rows, scores = (column[: counts.sum()].copy() for column in out[1:])
        return Found(which[own][:done], counts, rows, scores, s.state.item(WORK))

    # Each wave's tasks are sized by the work that the last one's queries took.
    waiting, left, step, tasks = deque([range(which.size)]), which.size, 4, threads
    while left:
        parts: list[range] = []
        while waiting and len(parts) < tasks:
            first = waiting.popleft()
            parts.append(first[:step])
            waiting.extendleft([first[step:]] * (len(first) > step))
        wave = parallel.run(work, parts, threads)
        yield wave
        rests = [part[found.counts.size :] for part, found in zip(parts, wave, strict=True)]
        waiting.extendleft(filter(None, reversed(rests)))
        done = sum(found.counts.size for found in wave)
        left, tasks = left - done, _TASKS_A_THREAD * threads
        step = min(TASK_WORK * done // sum(found.work for found in wave), 64 * step)
        # The last wave is spread over the threads, but not so thinly that they queue for the GIL.
        step = min(step, max(left // tasks, step // 8)) + 1
