"""A search's tables: the smaller is read whole, and the larger a part at a time."""

from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

import numpy as np

from ..kernels import ragged
from ..kernels.overlap.groups import Side
from ..kernels.overlap.vocabulary import Vocabulary, census, look_up
from ..kernels.overlap.weights import Weights, idf
from ..kernels.sets import Sets, divided

# What a search holds for each at its peak, if few elements repeat.
_ELEMENT_BYTES = 96
_ROW_BYTES = 256
_STRETCH = 1 << 12  # hashes that stand in for a row, where there are no rows


class Table(NamedTuple):
    """Rows that have a set, as the arrays of a store."""

    labels: np.ndarray  # ties go to the lower
    scopes: np.ndarray
    sizes: np.ndarray
    totals: np.ndarray  # the sizes, until the elements are weighed
    sets: Callable[[np.ndarray], Sets]  # of some rows

    @property
    def bytes(self) -> int:
        return bytes_of(self.sizes.size, int(self.sizes.sum()))

    def in_order(self, rows: np.ndarray) -> np.ndarray:
        return rows[ragged.ascending(self.labels[rows])]

    def side(self, rows: np.ndarray) -> Side:
        return Side(self.sets(rows), self.totals[rows], self.scopes[rows])

    def whole(self) -> np.ndarray:
        """Every row, in order of label."""
        return self.in_order(np.arange(self.sizes.size))

    def parts(self, budget: int) -> Iterator[np.ndarray]:
        """Runs of rows that take about `budget` bytes to search, each in order of label."""
        offsets = ragged.offsets_of(self.sizes * _ELEMENT_BYTES + _ROW_BYTES)
        for part in ragged.cut(offsets, budget):
            yield self.in_order(np.arange(part.start, part.stop))


def bytes_of(rows: int, elements: int) -> int:
    """What it takes to search so much at once."""
    return _ROW_BYTES * rows + _ELEMENT_BYTES * elements


def _loose(hashes: np.ndarray) -> Sets:
    return divided(hashes, np.append(np.arange(0, hashes.size, _STRETCH), hashes.size))


def _in_share(hashes: np.ndarray, share: int, shares: int) -> np.ndarray:
    """By bits that no table uses."""
    return (hashes >> np.uint64(26)) & np.uint64(shares - 1) == share


def _count(
    tables: list[Table], share: int, shares: int, budget: int, threads: int
) -> Generator[float, None, tuple[Vocabulary, np.ndarray] | None]:
    """One share of all elements, with the number of rows that hold each. None if it is too big."""
    known, counts = census([_loose(np.empty(0, np.uint64))], 1), np.empty(0, np.int64)
    for table in tables:
        for rows in table.parts(budget):
            own = census([table.sets(rows)], threads)
            wanted = _in_share(own.keys, share, shares)
            keys = np.concatenate([known.keys, own.keys[wanted]])
            known, summands = census([_loose(keys)], threads), np.append(counts, own.counts[wanted])
            counts = np.bincount(look_up(known, keys, threads), summands).astype(np.int64)
            if counts.size > max(budget // _ELEMENT_BYTES, _STRETCH):
                return None
            yield 0.0
    return known, counts


def weigh(
    tables: list[Table], budget: int, threads: int
) -> Generator[float, None, tuple[list[Table], Weights]]:
    """The tables with their totals under 'idf_cosine', and weights for all that two could share.

    A vocabulary that outgrows the budget is counted a share at a time, each in two more passes.
    """
    rows = sum(table.sizes.size for table in tables)
    largest = max(int(table.sizes.max(initial=0)) for table in tables)
    if max(table.bytes for table in tables) <= budget:
        sets = [table.sets(np.arange(table.sizes.size)) for table in tables]
        known = census(sets, threads)
        yield 0.0
        weights = Weights(known, idf(known.counts, rows, largest))
        totals = [weights.totals(own, threads) for own in sets]
    else:
        smaller = min(tables, key=lambda table: table.bytes)
        known = census([smaller.sets(np.arange(smaller.sizes.size))], threads)
        weights = Weights(known, np.empty(known.keys.size, np.int64))
        totals, waiting = [np.zeros(table.sizes.size, np.int64) for table in tables], [(0, 1)]
        while waiting:
            share, shares = waiting.pop()
            counted = yield from _count(tables, share, shares, budget, threads)
            if counted is None:
                waiting += [(share, 2 * shares), (share + shares, 2 * shares)]
                continue
            some = Weights(counted[0], idf(counted[1], rows, largest))
            wanted = _in_share(known.keys, share, shares)
            weights.values[wanted] = some.of(known.keys[wanted], threads)
            for table, sums in zip(tables, totals, strict=True):
                for part in table.parts(budget):
                    sums[part] += some.totals(table.sets(part), threads)
                    yield 0.0
    return [t._replace(totals=sums) for t, sums in zip(tables, totals, strict=True)], weights
