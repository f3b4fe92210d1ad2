"""The one loop that finds and verifies matches, for every kind of join.

Two rows match when they have one salt, share a band key and reach the threshold. That depends on
the two rows alone, so no result depends on how rows were divided into parts or among threads.
"""

from typing import Any

from ..jit import (
    BytesIn,
    Floats,
    Halves,
    IndexIn,
    Ints,
    IntsIn,
    MatrixIn,
    U,
    WordsIn,
    helper,
    kernel,
)
from ..lanes import count_ones
from ..sets import count_shared, fill, table_mask
from .graph import root, unite
from .prefixes import HEADER

# What each row reports of the earlier rows that match it.
ALL = 0  # every one
BEST = 1  # the `top` most similar, the earlier on a tie
LINKS = 2  # one from each component, which it thereby joins
FIRST_KEPT = 3  # the earliest that was itself not matched

ROW_BITS = 24  # of a band entry; the other 40 are its key

_STEPS = 1 << 26  # between looks at the clock


@helper
def _similarity(shared: int, a: int, b: int, signatures: bool) -> float:
    return shared / (a if signatures else a + b - shared)


@helper
def _first_shared_band(entries: MatrixIn, x: int, y: int) -> int:
    for band in range(entries.shape[0]):
        if (entries[band, x] ^ entries[band, y]) >> U(ROW_BITS) == 0:
            return band
    return -1


@helper
def _least_difference(bitmaps: MatrixIn, x: int, y: int) -> int:
    """A bit is the parity of the elements that fall on it, so each unequal bit is a difference."""
    difference = 0
    for word in range(1, bitmaps.shape[1]):
        difference += count_ones(bitmaps[U(x), U(word)] ^ bitmaps[U(y), U(word)])
    return difference


@helper
def _worst(others: Ints, scores: Floats, start: int, end: int) -> int:
    worst = start
    for i in range(start + 1, end):
        if scores[i] < scores[worst] or (scores[i] == scores[worst] and others[i] > others[worst]):
            worst = i
    return worst


@helper
def _skip_run(lists: IntsIn, skips: Ints, parents: Ints, at: int, end: int, settled: Any) -> int:
    """Pass the rows of one component. Components only merge, so the jump stays good."""
    first = at
    while at < end and root(parents, lists[U(at)]) == settled:
        at += skips[U(at)] + 1
    if at - first > 8:  # most of `skips` is never written, and so takes no memory
        skips[U(first)] = at - first - 1
    return at


@kernel
def probe(
    elements: WordsIn,
    starts: IndexIn,
    ends: IndexIn,
    lists: IntsIn,
    offsets: IndexIn,
    visits: IntsIn,
    remaining: IntsIn,
    salts: WordsIn,
    entries: MatrixIn,
    bitmaps: MatrixIn,
    owned: BytesIn,
    threshold: float,
    signatures: bool,
    right_rows: int,
    mode: int,
    top: int,
    parents: Ints,
    skips: Ints,
    seen: Ints,
    table: Halves,
    first: int,
    step: int,
    room: int,
    probers: Ints,
    others: Ints,
    scores: Floats,
) -> tuple[int, int]:
    """Probe rows first, first + step, ... until `room` matches are out or time is up.

    Returns the number of matches and the next row. The output has a spare place for every row.
    `owned`, unless empty, marks for each row the bands whose pairs this part is to report.
    `entries` may be empty if `owned` is, and only rows that share a band can meet.
    """
    count = starts.size
    slack = (1 - threshold) / (1 if signatures else 1 + threshold) + 1e-9
    n, steps, x = 0, 0, first
    while x < count and n < room and steps < _STEPS:
        start, end = starts[x], ends[x]
        size, mask, entered = end - start, table_mask(table, end - start), False
        before, worst = n, n
        limit = x if right_rows < 0 else right_rows
        floor, tie = threshold, count  # a match needs more than `floor`, or as much and y < tie
        for visit in range(offsets[x], offsets[x + 1]):
            stop = visits[U(visit)]
            while lists[U(stop)] and lists[U(stop + HEADER)] < limit:
                header = stop
                at = header + HEADER
                stop = at + lists[U(header)]
                bound = 1.0
                if lists[U(header + 1)]:
                    most = min(remaining[U(visit)], lists[U(header + 2)])
                    bound = _similarity(most, size, lists[U(header + 1)], signatures)
                steps += 1
                while at < stop and bound >= floor:
                    y = lists[U(at)]
                    if y >= limit or (bound == floor and y > tie):
                        break
                    steps += 1
                    if mode >= LINKS:
                        settled = root(parents, x if mode == LINKS else count)
                        if root(parents, y) == settled:
                            at = _skip_run(lists, skips, parents, at, stop, settled)
                            continue
                    at += 1
                    other = bitmaps[U(y), 0]
                    difference = _least_difference(bitmaps, x, y)
                    if difference > slack * (size + other) or seen[U(y)] == x:
                        continue
                    seen[U(y)] = x
                    other_size = ends[U(y)] - starts[U(y)]
                    most = min(size, other_size, (size + other_size - difference) >> 1)
                    if _similarity(most, size, other_size, signatures) < floor:
                        continue
                    if not entered:
                        fill(table, mask, elements, start, end)
                        entered = True
                    members = elements[starts[U(y)] : ends[U(y)]]
                    shared = count_shared(table, mask, elements, start, end, members)
                    score = _similarity(shared, size, other_size, signatures)
                    steps += other_size
                    if score < floor or (score == floor and y > tie) or salts[x] != salts[y]:
                        continue
                    band = _first_shared_band(entries, x, y) if entries.size else 0
                    if band < 0 or (owned.size and not owned[x * entries.shape[0] + band]):
                        continue
                    to = worst if n - before == top else n
                    probers[to], others[to], scores[to] = x, y, score
                    n += to == n
                    if mode == LINKS:
                        unite(parents, x, y)
                    elif mode == FIRST_KEPT:
                        limit = y
                    elif n - before == top:
                        worst = _worst(others, scores, before, n)
                        floor, tie = scores[worst], others[worst]
        if mode == FIRST_KEPT and n > before:
            parents[x] = count  # all dropped rows are one component
        x += step
    return n, x
