"""One run of a join on one machine: its tables are fed, it searches in steps, its rows are read."""

import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..columns.sql_types import SqlType
from ..kernels.join import sieve
from . import checks
from .intake import Intake, every_row
from .records import Piece
from .results import Page, Results
from .spec import Spec
from .spill import Spill

_RESULT_BYTES = 64 << 20  # in memory


class Resources(NamedTuple):
    threads: int
    kept_bytes: int  # of records and results, beyond which they go to `folder`
    part_bytes: int
    folder: Path | None


class Job:
    """`report` is the search. It yields the result's pages, and NO_ROWS whenever it takes long."""

    def __init__(
        self, spec: Spec, resources: Resources, report: Callable[[Job], Iterator[Page]]
    ) -> None:
        self.spec, self.resources, self.threads = spec, resources, resources.threads
        self.spill = Spill(resources.kept_bytes, resources.folder)
        self.tables = [Intake(spec, self.spill, self.threads)]
        self.rule = spec.rule()  # for signatures, it is chosen again when their length is known
        self.kinds: list[SqlType] = []  # of the sources that had rows
        self.length = 0  # of their longest list of integers
        self.results: Results | None = None
        self.share: float | None = None  # of the search that is done, once it has begun
        self._report = report
        self._steps: Iterator[Page] = iter(())
        self._pages: list[Page] = []

    @property
    def held(self) -> int:
        """The bytes of records and results in memory."""
        return sum(spill.held for spill in {self.spill, *(table.spill for table in self.tables)})

    def tell(self, share: float) -> None:
        self.share = share

    def close_table(self) -> None:
        """Call it when the latest table is fed. An earlier one may have new labels by then."""
        for table in self.tables:
            table.close()
        self.kinds = [table.kind for table in self.tables if table.kind]
        self.length = max((x.longest for table in self.tables for x in table.lists), default=0)
        self.rule = self.spec.rule(self.length)

    def wanted(self) -> Callable[[Piece], np.ndarray]:
        """Which rows of the second table need a record: after a small table, very few."""
        batches, rule = self.tables[0].batches, self.rule
        elements = sum(int(batch.sizes.sum()) for batch in batches)
        if elements > sieve.MOST_ELEMENTS:
            return every_row
        claim, made, due = threading.Lock(), list[np.ndarray](), elements

        def sift(piece: Piece) -> np.ndarray:
            """A sieve pays once the second table is the larger. No thread waits for its making."""
            nonlocal due
            due -= piece.sets.ends.item(-1)
            if due < 0 and claim.acquire(blocking=False):
                made.append(sieve.of((batch.elements() for batch in batches), elements))
            return sieve.passes(piece.sets, made[0], rule) if made else every_row(piece)

        return sift

    def next_table(self) -> None:
        """Close the first table, and open the second."""
        self.close_table()
        self.tables.append(Intake(self.spec, self.spill, self.threads, self.wanted()))

    def start(self, id_names: list[str]) -> None:
        """Check the closed tables as a whole."""
        for name, table in zip(id_names, self.tables, strict=False):
            if table.scopes is None:  # or else the engine has ranked the ids, and checked them
                checks.check_ids(name, table.labels, table.null_labels)
        checks.check_sources(self.spec.signatures, self.kinds, [x.lists for x in self.tables])
        # The result outlives the records, so it shares no memory or file with them.
        self.spill = Spill(min(self.resources.kept_bytes, _RESULT_BYTES), self.resources.folder)
        self._steps, self.share = self._report(self), 0.0

    def work(self, seconds: float) -> None:
        """Search for about that long. At the end, `results` is set and the records are let go."""
        deadline = time.monotonic() + seconds
        for page in self._steps:
            if page.size:
                self._pages.append(page)
            if time.monotonic() > deadline:
                return
        self.results, self.tables = self.results or Results(self._pages), []
