"""The exact searches as jobs: what they keep of the rows that are fed, and their results' pages."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ..columns.sql_types import SqlType
from ..kernels.measures import JACCARD
from ..kernels.overlap.groups import narrow
from ..kernels.overlap.vocabulary import census
from . import set_searches
from .intake import Intake, every_row
from .job import Job, Resources
from .records import Piece, Records
from .results import NO_ROWS, Page, listed
from .set_passages import Passages, Places
from .set_searches import Pages, Search
from .set_spec import SetSpec, without_signatures
from .set_tables import Table
from .spec import MAX_ROWS

_LARGEST_PART = 1 << 30  # in bytes; larger ones are no faster
_SMALL = 1 << 19  # elements; with more, sifting lists as they come costs more than it saves


def _table(intake: Intake, threads: int) -> Table:
    records = Records(intake.batches)
    handles, sizes = records.handles(), records.sizes.astype(np.int64)
    scopes = np.zeros_like(sizes) if intake.scopes is None else intake.scopes[handles]
    return Table(intake.labels[handles], scopes, sizes, sizes, lambda x: records.take(x, threads))


def _budget(job: Job) -> int:
    return min(job.resources.part_bytes, _LARGEST_PART)


def _search(job: Job, search: Callable[..., Pages]) -> Iterator[tuple[np.ndarray, ...]]:
    """Pages of columns, and () whenever it has only worked for a while."""
    rule, top = job.rule, job.spec.top or MAX_ROWS
    tables = [_table(intake, job.threads) for intake in job.tables]
    how = Search(rule.measure, rule.threshold, top, _budget(job), job.threads)
    for step in search(*tables, how):
        if isinstance(step, float):
            job.tell(step)
        yield () if isinstance(step, float) else step


def _listed(job: Job, search: Callable[..., Pages]) -> Iterator[Page]:
    return (listed(job.spill, *page) if page else NO_ROWS for page in _search(job, search))


def nearest(job: Job) -> Iterator[Page]:
    return _listed(job, set_searches.nearest_rows)


def neighbors(job: Job) -> Iterator[Page]:
    return _listed(job, set_searches.neighbors)


def contained(job: Job) -> Iterator[Page]:
    return _listed(job, set_searches.contained)


def links(job: Job) -> Iterator[Page]:
    """Two labels, a similarity, and whether each label stands for a row."""

    def page(columns: tuple[np.ndarray, ...], *has: bool) -> Page:
        return listed(job.spill, *columns, *(np.full(len(columns[0]), x, np.uint8) for x in has))

    for found in _search(job, set_searches.links):
        yield page(found, True, True) if found else NO_ROWS
    for side, table in enumerate(job.tables):
        single = table.labels[~np.isin(table.labels, found[side], assume_unique=True)]
        yield page((single, single, np.zeros(single.size)), side == 0, side == 1)


class SetJob(Job):
    def wanted(self) -> Callable[[Piece], np.ndarray]:
        """Under 'idf_cosine', a row that matches nothing still changes the weights."""
        sifts = self.rule.measure == JACCARD and self.rule.threshold > 0
        return super().wanted() if sifts else every_row

    def start(self, id_names: list[str]) -> None:
        with without_signatures():
            super().start(id_names)


class ContainedJob(SetJob):
    """Of the right table, it keeps only the rows that have enough of the left one's elements."""

    def __init__(self, spec: SetSpec, resources: Resources, right_kind: SqlType) -> None:
        self._passages, self._right_kind = Passages(spec.reading), right_kind
        super().__init__(replace(spec, reading=self._passages), resources, contained)

    def next_table(self) -> None:
        self.close_table()
        left, known = _table(self.tables[0], self.threads), None
        worthwhile = self._right_kind.name != "LIST" or left.sizes.sum() <= _SMALL
        if worthwhile and left.bytes <= _budget(self):
            known = census([left.sets(np.arange(left.sizes.size))], self.threads)
        shortest = int(left.sizes.min()) if left.sizes.size else 1
        fewest = max(int(self.rule.threshold * shortest), 1)

        def wanted(piece: Piece) -> np.ndarray:
            if known is None or piece.is_text.all():
                return piece.sets.sizes >= fewest
            return narrow(piece.sets, known, 1).sizes >= fewest

        lists = not all(batch.is_text.all() for batch in self.tables[0].batches)
        lengths = self._passages.lengths | ({1} if lists else set())  # an item is a single token
        spec = replace(self.spec, reading=Places(self._passages, lengths, known))
        self.tables.append(Intake(spec, self.spill, self.threads, wanted))
