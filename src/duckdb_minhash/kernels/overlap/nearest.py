"""Each row's best rows in another table, or in its own. Both are in memory."""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from .. import ragged
from ..jit import Floats, Index, IndexIn, U, kernel
from .groups import Groups, Side, group
from .index import Postings, build
from .search import Found, search_all
from .vocabulary import Vocabulary, census
from .weights import Weights

PAGE = 1 << 20  # results at a time
_FEW = 2048  # rows whose lists are short even if they are not grouped


class Rule(NamedTuple):
    measure: int
    threshold: float  # 0 admits all rows that share an element
    weights: Weights | None = None


class Matches(NamedTuple):
    """Rows by their place in a `Side`. Each query's matches stand together, best first."""

    queries: np.ndarray
    rows: np.ndarray
    scores: np.ndarray
    ranks: np.ndarray  # from 1


def _room_for(size: int) -> Matches:
    return Matches(*(np.empty(size, kind) for kind in (np.int64, np.int64, np.float64, np.int64)))


def prepare(
    queries: Side, indexed: Side, rule: Rule, threads: int, known: Vocabulary | None = None
) -> tuple[Groups, Postings]:
    """Group both sides, and index one. `known` has at least the elements that they share."""
    if queries is indexed:
        groups = group(indexed, known or census([indexed.sets], threads), threads, least=2)
        return groups, build(groups, rule.weights, threads)
    few = indexed.totals.size <= _FEW and indexed.sets.sizes.sum() <= 2 * queries.sets.sizes.sum()
    if not (known or few):
        known = census([queries.sets], threads)
    index = build(group(indexed, known, threads), rule.weights, threads)
    return group(queries, index.known, threads), index


@kernel
def _spell_out(
    queries: Groups,
    groups: IndexIn,
    counts: IndexIn,
    rows: IndexIn,
    scores: Floats,
    top: int,
    others: bool,
    cursor: Index,
    out_queries: Index,
    out_rows: Index,
    out_scores: Floats,
    out_ranks: Index,
) -> int:
    """Give each row its group's results, from `cursor` on: a group, its member, its result."""
    n = 0
    while cursor[0] < groups.size:
        group, count = groups[cursor[0]], counts[cursor[0]]
        while count and queries.heads[group] + cursor[1] < queries.stops[group]:
            if n + count > out_rows.size:
                return n
            query, rank = queries.members[queries.heads[group] + cursor[1]], 0
            for at in range(cursor[2], cursor[2] + count):
                out_queries[U(n)], out_rows[U(n)] = query, rows[U(at)]
                out_scores[U(n)], out_ranks[U(n)] = scores[U(at)], rank + 1
                wanted = (rank < top) & ((rows[U(at)] != query) | (not others))
                n, rank = n + wanted, rank + wanted
            cursor[1] += 1
        cursor[0], cursor[1], cursor[2] = cursor[0] + 1, 0, cursor[2] + count
    return n


def _pages(queries: Groups, found: Found, top: int, others: bool) -> Iterator[Matches]:
    sizes = queries.stops[found.groups] - queries.heads[found.groups]
    room = min(int(sizes @ found.counts), PAGE + int(found.counts.max()))
    cursor = np.zeros(3, np.int64)
    while room and cursor[0] < found.groups.size:
        page = _room_for(room)
        size = _spell_out(queries, *found[:4], top, others, cursor, *page)
        yield Matches(*(column[:size] for column in page))


def nearest(
    queries: Side,
    indexed: Side,
    rule: Rule,
    top: int,
    threads: int,
    known: Vocabulary | None = None,
) -> Generator[Matches | float]:
    """Each query's `top` best rows. If both sides are one object, no row matches itself.

    Between the pages come the shares of the search that are done, so that the caller can stop.
    """
    others = queries is indexed
    groups, index = prepare(queries, indexed, rule, threads, known)
    yield 0.0
    which, done = np.arange(groups.starts.size), 0
    floors = np.full(which.size, rule.threshold, np.float64)
    for wave in search_all(index, groups, which, floors, rule.measure, top + others, threads):
        for found in wave:
            yield from _pages(groups, found, top, others)
            done += found.groups.size
        yield done / which.size


def merge(pages: list[Matches], top: int) -> Matches:
    """Each query's `top` best of all these."""
    queries, rows, scores, _ = map(np.concatenate, zip(_room_for(0), *pages, strict=True))
    order = np.lexsort((rows, -scores, queries))
    starts = np.flatnonzero(np.diff(queries[order], prepend=queries[order[:1]] - 1))
    ends = np.minimum(np.append(starts[1:], order.size)[: starts.size], starts + top)
    places = ragged.positions(starts, ends)
    kept = order[places]
    ranks = places - np.repeat(starts, ends - starts) + 1
    return Matches(queries[kept], rows[kept], scores[kept], ranks)
