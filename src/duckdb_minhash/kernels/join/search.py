"""Searching one part: distinct sets that fit in memory together."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .. import buckets, parallel, ragged
from ..buckets import Sides
from ..sets import Sets, new_table
from . import banding, postings, prefixes, verifying
from .postings import Postings
from .probe import FIRST_KEPT, LINKS, OPEN, Question, Scratch, Shared, probe
from .rule import Rule
from .verifying import Rows

PAGE = 1 << 20  # matches, roughly

_SECONDS = 0.25  # of probing for one page
_ROOM = 1 << 16  # for the matches of one kernel call
_FEW = 1 << 14  # sets, whose buckets one thread finds sooner than two
_WAVE = 1 << 14  # rows for each thread, before the fates that are still open are settled


class Part(NamedTuple):
    """Distinct sets in order of precedence. Only those that are needed are loaded."""

    keys: np.ndarray  # from `band_keys`; a search salts them in place
    scopes: np.ndarray  # equal where `within` is
    is_text: np.ndarray  # the passage rule holds only for these
    load: Callable[[np.ndarray], Sets]  # some of the sets, end to end in a new array
    sides: Sides


class Matches(NamedTuple):
    rows: np.ndarray
    others: np.ndarray  # earlier than their row
    scores: np.ndarray


def concatenated(pages: list[Matches]) -> Matches:
    nothing = Matches(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
    return Matches(*map(np.concatenate, zip(nothing, *pages, strict=True)))


def _bitmaps(sets: Sets, offsets: np.ndarray, threshold: float, threads: int) -> np.ndarray:
    count = offsets.size - 1
    bitmaps = np.empty((count, verifying.bitmap_words(offsets[-1] / count, threshold)), np.uint64)
    parallel.run(
        lambda x: verifying.draw(sets.elements, offsets[x.start : x.stop + 1], bitmaps[x]),
        ragged.shares(offsets, threads),
        threads,
    )
    return bitmaps


def _prepare(part: Part, rule: Rule, threads: int) -> tuple[Rows, Postings, Sides] | None:
    """The rows that have a candidate, numbered anew, and their lists. None if there are none."""
    count, scoped = part.scopes.size, part.scopes.any()
    everyone = np.arange(count, dtype=np.int32)
    if scoped:
        halves = (banding.salts_of(part.scopes) >> np.uint64(32)).astype(np.uint32)
    # An exact join has no buckets: all its rows are one crowd.
    linked, crowded = np.full((2, count), rule.layout is None, np.uint8)

    def find_buckets(keys: np.ndarray) -> buckets.Buckets:
        if scoped:
            keys ^= halves
        found = buckets.shared(keys, everyone, part.sides)
        postings.survey(*found, postings.LARGE_BUCKET, linked, crowded)
        return found

    bands = parallel.run(find_buckets, part.keys, threads if count > _FEW else 1)
    chosen = np.flatnonzero(linked.view(bool))
    if chosen.size < 2:
        return None
    everyone[chosen] = np.arange(chosen.size)
    sides = Sides(*np.searchsorted(chosen, part.sides).tolist())
    sets, runs = part.load(chosen), part.is_text[chosen] * np.int32(rule.run)
    scopes = part.scopes[chosen]
    asks = offers = list[prefixes.Entries]()
    if (crowd := np.flatnonzero(crowded.view(bool)[chosen])).size:
        salts = banding.salts_of(scopes)
        asks, offers = prefixes.asks_and_offers(sets, crowd, salts, runs, rule, threads)
    lists = postings.post(bands, everyone, crowded, asks, offers, sets.sizes, sides, threads)
    offsets = np.append(sets.starts, sets.ends[-1])
    bitmaps = _bitmaps(sets, offsets, rule.threshold, threads)
    rows = Rows(sets.elements, offsets, bitmaps, scopes, runs, part.keys, chosen)
    return rows, lists, sides


class _Search:
    def __init__(self, rows: Rows, lists: Postings, asked: Question) -> None:
        self._rows, self._lists, self._asked = rows, lists, asked
        self._count, self._largest = rows.scopes.size, int(np.diff(rows.offsets).max())
        drops, links = asked.mode == FIRST_KEPT, asked.mode == LINKS
        self.shared = Shared(
            np.arange(self._count * links, dtype=np.int32),
            np.zeros(self._count * drops, np.uint8),
            np.zeros(self._count * drops, np.int32),
            np.zeros(self._count * drops, np.float64),
            np.zeros(lists.lists.size * (drops or links), np.int32),
        )
        self._idle: list[Scratch] = []

    def _scratch(self) -> Scratch:
        try:
            return self._idle.pop()
        except IndexError:
            return Scratch(
                np.zeros(self._count, np.int32),
                np.zeros(1, np.int64),
                new_table(self._largest),
                np.empty(self._largest + 1, np.uint8),
                *(np.empty(self._count + _ROOM, x) for x in (np.int32, np.int32, np.float64)),
            )

    def _page(self, tasks: list[np.ndarray], threads: int) -> tuple[Matches, list[np.ndarray]]:
        found: list[Matches] = []
        deadline, room = time.monotonic() + _SECONDS, PAGE

        def walk(probers: np.ndarray) -> np.ndarray:
            nonlocal room
            own, names = self._scratch(), self._rows.columns
            while probers.size and room > 0 and (not found or time.monotonic() < deadline):
                n, done = probe(self._rows, self._lists, self._asked, self.shared, own, probers)
                rows, others = names.take(own.probers[:n]), names.take(own.others[:n])
                found.append(Matches(rows, others, own.scores[:n].copy()))
                probers, room = probers[done:], room - n
            self._idle.append(own)
            return probers

        rest = [probers for probers in parallel.run(walk, tasks, threads) if probers.size]
        return concatenated(found), rest

    def pages(self, probers: np.ndarray, threads: int) -> Iterator[tuple[Matches, int]]:
        """Each with the number of rows left. On one thread, the rows are probed in order."""
        step = min(max(probers.size // (16 * threads), 32), 8192) if threads > 1 else probers.size
        tasks = [probers[at : at + step] for at in range(0, probers.size, step or 1)]
        while tasks:
            page, tasks = self._page(tasks, threads)
            yield page, sum(map(len, tasks))


def search(
    part: Part,
    rule: Rule,
    mode: int,
    top: int | None,
    threads: int,
    tell: Callable[[float], None] = lambda share: None,
) -> Iterator[Matches]:
    """The matches of a part, by position in it. `mode` is one of probe.py's.

    A page has all the matches of its rows. It ends when it is large or has taken a while, so that
    an engine can cancel the query. `tell` hears what share of the rows is done.
    """
    if not (prepared := _prepare(part, rule, threads)):
        return
    rows, lists, sides = prepared
    most = 1 if mode == FIRST_KEPT else top or rows.scopes.size
    prober = _Search(rows, lists, Question(mode, most, rule.measure, rule.threshold, sides.targets))
    probers, threads = np.arange(sides.probers, rows.scopes.size), parallel.available(threads)
    fates, step = prober.shared.fates, _WAVE * threads * (1 if mode == FIRST_KEPT else 8)
    fates[sides.probers :] = OPEN
    for at in range(0, probers.size, step):
        wave = probers[at : at + step]
        for page, left in prober.pages(wave, threads):
            tell((at + wave.size - left) / probers.size)
            yield page
        if mode == FIRST_KEPT:
            yield from (page for page, _ in prober.pages(wave[fates[wave] == OPEN], 1))
