"""A join's main stage: the matches within one part, a group of records that fits in memory."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..columns import arrays
from ..errors import MinhashError
from ..kernels.join import banding, postings, probe, search
from ..kernels.join.banding import Rule
from ..kernels.join.search import Matches, Search
from ..kernels.sets import Sets
from .records import sets_of
from .spec import JoinOptions


def page_size(rows: int) -> int:
    """Enough matches that preparing the search again for the next page costs little."""
    return max(1 << 22, 8 * rows)


class Part(NamedTuple):
    """Distinct sets, and `order`, which lists them by precedence with the right table's first."""

    elements: pa.Array
    scopes: np.ndarray  # equal where `within` is
    bands: pa.Array  # the bands that each row came for; none in a closed part
    order: np.ndarray
    right_rows: int  # -1 when there is one table

    @property
    def is_open(self) -> bool:
        """Whether its rows may have matches in other parts too."""
        return len(arrays.items(self.bands)[0]) > 0


def band_entries(
    sets: Sets, scopes: np.ndarray, options: JoinOptions, threads: int
) -> tuple[np.ndarray, np.ndarray, Rule]:
    """The rows' salts, their entries for each band, and the rule that these follow."""
    if scopes.size > search.MAX_ROWS:
        raise MinhashError(
            f"one group of similar rows can have up to {search.MAX_ROWS} distinct sets, "
            f"got {scopes.size}; raise the threshold or ngram, or divide the rows with within"
        )
    rule = options.rule(int(sets.sizes[0]) if scopes.size else None)
    salts = banding.salts_of(scopes)
    return salts, banding.band_entries(sets, salts, rule, threads), rule


def _owned(part: Part, count: int) -> np.ndarray:
    bands, offsets = arrays.items(part.bands)
    owned = np.zeros((part.order.size, count), np.uint8)
    owned[
        np.repeat(np.arange(part.order.size), np.diff(offsets)), arrays.numbers(bands, np.uint8)
    ] = 1
    return owned[part.order]


class PartSearch:
    """Answers one question about a part. Matches name rows by their position in the part.

    'pairs' gives every match, or the `top` best of each left row. Each pair comes from one part
    only, except with `top`. 'links' gives enough matches to connect the components. 'drops' gives
    each dropped row with the first kept row that matches it; that takes a whole component, so an
    open part gives links instead.
    """

    def __init__(self, part: Part, question: str, options: JoinOptions, threads: int = 1) -> None:
        sets = sets_of(part.elements).take(part.order)
        salts, entries, rule = band_entries(sets, part.scopes[part.order], options, threads)
        bands = search.shared_buckets(entries, part.right_rows, threads)
        if not (part.is_open or postings.has_crowd(bands)):
            entries = np.empty((0, 0), np.uint64)  # a third of the search's memory
        self._search = Search(sets, salts, bands, entries, rule, part.right_rows, threads)
        self._order, self._top, self._owned = part.order, -1, None
        if question == "pairs" and options.top is not None:
            self._mode, self._top = probe.BEST, int(options.top)
        elif question == "pairs":
            self._mode = probe.ALL
            self._owned = _owned(part, rule.bands) if part.is_open else None
        else:
            self._mode = probe.LINKS if question == "links" or part.is_open else probe.FIRST_KEPT

    def page(self, cursors: list[int] | None = None) -> tuple[Matches, list[int]]:
        """The first page, or the one at `cursors`; and the cursors of the next, if there is one."""
        cursors = cursors or self._search.cursors(self._mode)
        (rows, others, scores), cursors = self._search.page(
            self._mode, cursors, page_size(self._order.size), self._top, self._owned
        )
        return Matches(self._order[rows], self._order[others], scores), cursors
