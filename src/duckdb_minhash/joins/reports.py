"""What each join reports: from matches between sets back to the labels of rows."""

from collections.abc import Iterator

import numpy as np

from ..kernels import ragged
from ..kernels.buckets import Sides
from ..kernels.join import graph, probe, products
from ..kernels.join.products import Groups
from ..kernels.join.search import Matches
from .copies import Distinct
from .job import Job
from .parts import Table, matches
from .records import Records
from .results import NO_ROWS, Page, crossed, listed, singles


def searched(job: Job, among_itself: bool = True) -> tuple[Table, Distinct, Distinct]:
    """The sets to search, those of the first table, and those of the second or else the first.

    A second table's come first, and only the first table's look for matches.
    """
    own, *others = (Distinct(table, job.threads) for table in job.tables)
    records = Records([batch for table in reversed(job.tables) for batch in table.batches])
    chosen, scopes, before = own.records, own.scopes, 0
    for other in others:
        chosen = np.concatenate([other.records, own.records + other.labels.size])
        scopes, before = np.concatenate([other.scopes, own.scopes]), len(other)
    sides = Sides.of(before, chosen.size, among_itself)
    limits = job.resources.part_bytes, job.tables[0].spill, job.threads, job.tell
    return Table(records, chosen, scopes, sides, job.rule, *limits), own, (*others, own)[0]


def pairs(job: Job) -> Iterator[Page]:
    """id_a, id_b, similarity."""
    table, own, _ = searched(job)
    members = own.members
    for page in matches(table, probe.ALL):
        yield crossed(job.spill, members, members, page, ascending=True)
    # Each copy is paired with the copies that follow it.
    copied = np.flatnonzero(members.ends - members.starts > 1)
    starts, ends = members.starts[copied], members.ends[copied]
    rows, each = ragged.positions(starts, ends - 1), np.repeat(ends, ends - starts - 1)
    numbers = np.arange(rows.size)
    yield crossed(
        job.spill,
        singles(members.labels[rows]),
        Groups(members.labels, rows + 1, each),
        (numbers, numbers, np.ones(rows.size)),
    )


def _best(page: Matches, right: Groups, top: int) -> Matches:
    """The `top` best rows, by their labels, from matches with sets."""
    starts = right.starts[page.others]
    ends = np.minimum(right.ends[page.others], starts + top)
    rows, scores = (np.repeat(x, ends - starts) for x in (page.rows, page.scores))
    labels = right.labels[ragged.positions(starts, ends)]
    keep = np.bincount(rows - rows.min())[rows - rows.min()] <= top
    many = np.flatnonzero(~keep)
    many = many[np.lexsort((labels[many], -scores[many], rows[many]))]
    keep[many[np.arange(many.size) - np.searchsorted(rows[many], rows[many]) < top]] = True
    return Matches(rows[keep], labels[keep], scores[keep])


def joined(job: Job) -> Iterator[Page]:
    """left_id, right_id, similarity."""
    table, left, right = searched(job, among_itself=False)
    top = job.spec.top
    for page in matches(table, probe.ALL if top is None else probe.BEST, top):
        rows, others, scores = (
            page if top is None or not page.rows.size else _best(page, right.members, top)
        )
        groups = right.members
        if top is not None:
            groups, others = singles(others), np.arange(others.size)
        yield crossed(job.spill, left.members, groups, (rows - len(right), others, scores))


def clusters(job: Job) -> Iterator[Page]:
    """id, cluster, size."""
    table, own, _ = searched(job)
    roots = np.arange(len(own), dtype=np.int32)
    for page in matches(table, probe.LINKS):
        graph.connect(roots, page.rows, page.others)
        yield NO_ROWS
    graph.flatten(roots)
    roots = roots.take(own.set_of)
    yield listed(job.spill, own.labels, own.heads.take(roots), np.bincount(roots).take(roots))
    if own.labels.size < job.tables[0].count:
        alone = np.delete(job.tables[0].labels, table.records.handles())
        yield listed(job.spill, alone, alone, np.ones(alone.size, np.int64))


def duplicates(job: Job) -> Iterator[Page]:
    """id, duplicate_of, similarity, and whether that is of the second table, which all stays."""
    table, own, other = searched(job)
    before = table.sides.probers
    keepers, scores = np.arange(table.chosen.size, dtype=np.int32), np.empty(table.chosen.size)
    for page in matches(table, probe.FIRST_KEPT):
        keepers[page.rows], scores[page.rows] = page.others, page.scores
        yield NO_ROWS
    heads = np.concatenate([other.heads, own.heads]) if before else own.heads
    yield listed(
        job.spill, *products.dropped(own.labels, own.set_of, heads, before, keepers, scores)
    )
