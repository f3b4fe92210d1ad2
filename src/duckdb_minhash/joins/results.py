"""A finished search's rows, kept until the engine has fetched them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..columns import arrays
from ..kernels import ragged
from ..kernels.join import products
from ..kernels.join.products import Groups
from .spill import Spill


class Page(NamedTuple):
    """`read(start, stop)` gives the columns of some of its rows."""

    size: int
    read: Callable[[int, int], Sequence[np.ndarray]]


NO_ROWS = Page(0, lambda start, stop: [])  # for a search that has only worked for a while


def listed(spill: Spill, *columns: np.ndarray) -> Page:
    stored = list(map(spill.keep, columns))
    return Page(len(columns[0]), lambda start, stop: [x()[start:stop] for x in stored])


def crossed(
    spill: Spill,
    left: Groups,
    right: Groups,
    matches: tuple[np.ndarray, np.ndarray, np.ndarray],
    ascending: bool = False,
) -> Page:
    """Two labels and a score, for each pair of rows from two groups that match.

    The pairs are made only when they are read, since copies can multiply them without bound.
    With `ascending`, the lower label comes first.
    """
    stored = [*(spill.keep(x, np.int32) for x in matches[:2]), spill.keep(matches[2])]
    count = partial(products.count_pairs, left, right, stored[0](), stored[1]())
    stored.append(spill.make((matches[0].size + 1,), np.int64, count))

    def read(start: int, stop: int) -> list[np.ndarray]:
        first = int(np.searchsorted(stored[-1](), start, "right")) - 1
        out = [arrays.empty(stop - start, kind) for kind in (np.int64, np.int64, np.float64)]
        given: list[Any] = [*(x()[first:] for x in stored), start, *out]
        products.expand(left, right, ascending, *given)
        return out

    return Page(int(stored[-1]()[-1]), read)


def singles(labels: np.ndarray) -> Groups:
    places = np.arange(labels.size + 1)
    return Groups(labels, places[:-1], places[1:])


class Results:
    """Pages, read as one table."""

    def __init__(self, pages: list[Page]) -> None:
        self._pages = pages
        self._firsts = ragged.offsets_of(np.array([page.size for page in pages], np.int64))
        self.size = int(self._firsts[-1])

    def read(self, start: int, stop: int) -> list[Sequence[np.ndarray]]:
        """The columns of each page's share of these rows."""
        found, i = [], int(np.searchsorted(self._firsts, start, "right")) - 1
        while start < stop:
            first, end = self._firsts[i].item(), min(self._firsts[i + 1].item(), stop)
            found.append(self._pages[i].read(start - first, end - first))
            start, i = end, i + 1
        return found
