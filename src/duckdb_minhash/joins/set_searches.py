"""The four exact searches, over tables of any size.

Each gives its result as pages of columns, with labels for rows, and between them the share of the
search that is done, so that its caller can stop.
"""

from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..kernels.measures import COSINE
from ..kernels.overlap import link as linking
from ..kernels.overlap.nearest import PAGE, Matches, Rule, merge, nearest
from ..kernels.overlap.vocabulary import census
from .set_tables import Table, weigh

Pages = Iterator[tuple[np.ndarray, ...] | float]


class Search(NamedTuple):
    measure: int
    threshold: float
    top: int
    budget: int  # bytes for a part of the larger table, which may also be as large as the other
    threads: int

    def begin(self, *given: Table) -> Generator[float, None, tuple[list[Table], Rule, int]]:
        """The tables as the measure weighs them, the rule, and the size of a part."""
        tables, weights = list(given), None
        budget = max(self.budget, min(table.bytes for table in tables))
        if self.measure == COSINE:
            tables, weights = yield from weigh(tables, budget, self.threads)
        return tables, Rule(self.measure, self.threshold, weights), budget


def _labelled(
    steps: Iterator[Matches | float], queries: np.ndarray, rows: np.ndarray
) -> Iterator[Matches | float]:
    for step in steps:
        if isinstance(step, Matches):
            step = step._replace(queries=queries[step.queries], rows=rows[step.rows])
        yield step


def _within[R](
    steps: Generator[Any, None, R], part: np.ndarray, table: Table
) -> Generator[Any, None, R]:
    """The steps for one part of a table, with their shares as shares of the whole."""
    before, size = int(part.min(initial=table.sizes.size)), max(table.sizes.size, 1)
    while True:
        try:
            step = next(steps)
        except StopIteration as end:
            return end.value
        yield (before + step * part.size) / size if isinstance(step, float) else step


def _each_part(
    queries: Table, indexed: Table, rule: Rule, budget: int, search: Search
) -> Iterator[Matches | float]:
    """The best rows for each query, in each part of the larger table."""
    top, threads = search.top, search.threads
    if queries.bytes > indexed.bytes:
        rows = indexed.whole()
        side = indexed.side(rows)
        for part in queries.parts(budget):
            steps = _within(nearest(queries.side(part), side, rule, top, threads), part, queries)
            yield from _labelled(steps, queries.labels[part], indexed.labels[rows])
    else:
        side = queries.side(np.arange(queries.sizes.size))
        known = census([side.sets], threads) if indexed.bytes > budget else None
        for part in indexed.parts(budget):
            steps = nearest(side, indexed.side(part), rule, top, threads, known)
            yield from _labelled(
                _within(steps, part, indexed), queries.labels, indexed.labels[part]
            )


def nearest_rows(left: Table, right: Table, search: Search) -> Pages:
    """Left row, right row, similarity and rank."""
    (left, right), rule, budget = yield from search.begin(left, right)
    steps = _each_part(left, right, rule, budget, search)
    if right.bytes <= budget:
        yield from steps
        return
    kept, count, merged = [], 0, 0
    for step in steps:
        if not isinstance(step, Matches):
            yield step
            continue
        kept.append(step)
        count += step.rows.size
        if count > 2 * merged + PAGE:
            kept = [merge(kept, search.top)]
            count = merged = kept[0].rows.size
    yield merge(kept, search.top)


def neighbors(table: Table, search: Search) -> Pages:
    """Row, neighbour, similarity and rank."""
    (table,), rule, _ = yield from search.begin(table)
    rows = table.whole()
    side, labels = table.side(rows), table.labels[rows]
    known = rule.weights.known if rule.weights else None
    yield from _labelled(
        nearest(side, side, rule, search.top, search.threads, known), labels, labels
    )


def contained(left: Table, right: Table, search: Search) -> Pages:
    """Left row, right row and containment. The left table is the one that is indexed."""
    (left, right), rule, budget = yield from search.begin(left, right)
    for step in _each_part(right, left, rule, budget, search):
        yield (step.rows, step.queries, step.scores) if isinstance(step, Matches) else step


def links(left: Table, right: Table, search: Search) -> Pages:
    """Left row, right row and similarity, for the rows that have a partner.

    A row of the larger table that stays single among some of its table stays so among all, since
    more rivals only give the other side better partners. So each part is matched together with the
    rows that are linked so far, and the rest are forgotten.
    """
    (left, right), rule, budget = yield from search.begin(left, right)
    swapped = left.bytes > right.bytes
    smaller, larger = (right, left) if swapped else (left, right)
    rows, partners = smaller.whole(), np.empty(0, np.int64)
    side = smaller.side(rows)
    for part in larger.parts(budget):
        rivals = larger.in_order(np.append(partners, part))
        steps = linking.link(side, larger.side(rivals), rule, search.threads)
        found = yield from _within(steps, part, larger)
        linked = np.flatnonzero(found.partners != linking.UNLINKED)
        partners = rivals[found.partners[linked]]
    ours, theirs = smaller.labels[rows[linked]], larger.labels[partners]
    yield (*((theirs, ours) if swapped else (ours, theirs)), found.scores[linked])
