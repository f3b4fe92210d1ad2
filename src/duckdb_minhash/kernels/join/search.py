"""Searching one part: a list of distinct sets that fits in memory."""

import time
from typing import Any, NamedTuple

import numpy as np

from .. import buckets, parallel
from ..buckets import Buckets
from ..jit import IndexIn, Matrix, U, WordsIn, kernel
from ..mixing import mix
from ..sets import Sets, new_table
from . import postings
from .banding import Rule
from .probe import ALL, BEST, FIRST_KEPT, ROW_BITS, probe

MAX_ROWS = 1 << ROW_BITS

_SECONDS = 1.0  # of probing for one page, unless the search took long to prepare


class Matches(NamedTuple):
    rows: np.ndarray
    others: np.ndarray  # earlier than their row
    scores: np.ndarray


@kernel
def _draw(elements: WordsIn, starts: IndexIn, ends: IndexIn, bitmaps: Matrix) -> None:
    bits = U(64 * (bitmaps.shape[1] - 1))
    for row in range(starts.size):
        bitmaps[row, 0] = ends[row] - starts[row]
        for i in range(starts[row], ends[row]):
            bit = (elements[U(i)] >> U(32)) * bits >> U(32)
            bitmaps[row, U(1) + (bit >> U(6))] ^= U(1) << (bit & U(63))


def _bitmaps(sets: Sets) -> np.ndarray:
    """Each row's size, then a bitmap with two or more bits for each element of a usual set."""
    words = 1 << max(int(sets.sizes.mean() / 32 + 1).bit_length(), 2)
    bitmaps = np.zeros((sets.starts.size, words), np.uint64)
    _draw(*sets, bitmaps)
    return bitmaps


def shared_buckets(entries: np.ndarray, right_rows: int, threads: int) -> list[Buckets]:
    """Of each band."""
    return parallel.run(lambda band: buckets.shared(band, ROW_BITS, right_rows), entries, threads)


class Search:
    """Rows in order of precedence, ready to be probed.

    `bands` is from `shared_buckets`, and is used up. In a two-table join the first `right_rows` are
    the right table's; the rest look among them.
    """

    def __init__(
        self,
        sets: Sets,
        salts: np.ndarray,
        bands: list[Buckets],
        entries: np.ndarray,
        rule: Rule,
        right_rows: int,
        threads: int,
    ) -> None:
        self._sets, self._rule, self._right_rows, self._threads = sets, rule, right_rows, threads
        began = time.monotonic()
        self._postings = postings.post(sets, salts, bands, rule.threshold, right_rows)
        self._filters = (salts, entries, _bitmaps(sets))
        self._seconds = _SECONDS * max(1, 10 * (time.monotonic() - began))

    def cursors(self, mode: int) -> list[int]:
        """The first row of each thread, which then takes every len(cursors)-th row."""
        alone = mode not in (ALL, BEST) or self._postings.visits.size < 4096
        return list(range(1 if alone else parallel.available(self._threads)))

    def page(
        self,
        mode: int,
        cursors: list[int],
        size: int,
        top: int = -1,
        owned: np.ndarray | None = None,
    ) -> tuple[Matches, list[int]]:
        """About `size` matches, and the cursors to go on from: none at the end.

        A page also ends when it has taken a while, so that the engine can cancel the query.
        LINKS and FIRST_KEPT have one cursor, followed by their union-find.
        """
        count = self._sets.starts.size
        stateful = mode not in (ALL, BEST)
        parents = np.arange(count + 1 if stateful else 0, dtype=np.int32)
        if stateful and len(cursors) > 1:
            cursors, parents[:] = cursors[:1], cursors[1:]
        room = size // len(cursors) + 1
        deadline = time.monotonic() + self._seconds
        fixed: tuple[Any, ...] = (
            *self._sets,
            *self._postings,
            *self._filters,
            np.empty(0, np.uint8) if owned is None else owned.ravel(),
            self._rule.threshold,
            self._rule.signatures,
            self._right_rows,
            mode,
            1 if mode == FIRST_KEPT else top,
            parents,
            np.zeros(self._postings.lists.size if stateful else 0, np.int32),
        )

        def walk(row: int) -> tuple[Matches, int]:
            scratch = [np.full(count, -1, np.int32), new_table(int(self._sets.sizes.max()))]
            out = [np.empty(room + count, kind) for kind in (np.int32, np.int32, np.float64)]
            n = 0
            while row < count and n < room:
                progress: list[Any] = [row, len(cursors), room - n, *(x[n:] for x in out)]
                added, row = probe(*fixed, *scratch, *progress)
                n += added
                if time.monotonic() > deadline:
                    break
            return Matches(*(x[:n] for x in out)), row

        found, rows = zip(*parallel.run(walk, cursors, self._threads), strict=True)
        matches = Matches(*(np.concatenate(x) for x in zip(*found, strict=True)))
        return matches, [*rows, *parents.tolist()] if min(rows) < count else []


@kernel
def _fingerprint(elements: WordsIn, starts: IndexIn, ends: IndexIn, out: Matrix) -> None:
    for row in range(starts.size):
        low, high = U(0), U(0)
        for i in range(starts[row], ends[row]):
            low += elements[U(i)]
            high += mix(elements[U(i)])
        out[0, row], out[1, row] = low, high


def fingerprints(sets: Sets) -> np.ndarray:
    """Two rows of words: 128 bits for each set, equal for equal sets whatever their order."""
    out = np.empty((2, sets.starts.size), np.uint64)
    _fingerprint(*sets, out)
    return out
