"""Taking in the rows of one table, in batches that any thread may bring."""

import threading
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from ..columns import arrays
from ..columns.signatures import check_lengths
from ..columns.sql_types import SqlType
from ..errors import MinhashError
from ..kernels import parallel, ragged
from ..kernels.parallel import Task
from . import checks, records
from .records import Batch, Piece
from .spec import MAX_ROWS, Spec
from .spill import Spill

_BUNDLE = 5 << 18  # bytes, gathered so that Python's share of the hashing is small


def every_row(piece: Piece) -> np.ndarray:
    return ragged.flags(True, piece.is_text.size)


class Intake:
    """Each row gets a handle, counted from 0. `wanted` says which rows of a piece get a record.

    A row's label is its id if that is an integer and the only thing that orders the rows. Otherwise
    the engine ranks the rows afterwards, and calls `relabel`.
    """

    def __init__(
        self,
        spec: Spec,
        spill: Spill,
        threads: int,
        wanted: Callable[[Piece], np.ndarray] = every_row,
    ) -> None:
        self._spec, self.spill, self._threads, self.wanted = spec, spill, threads, wanted
        self.count, self.null_labels = 0, 0
        self.kind: SqlType | None = None
        self.lists: list[checks.Lists] = []
        self.batches: list[Batch] = []
        self.labels = np.empty(0, np.int64)
        self.scopes: np.ndarray | None = None  # until `relabel`
        self._labels: list[bytes] = []
        self._ranks: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._backlog = parallel.Backlog(threads)
        self._waiting: list[pa.Array] = []
        self._waiting_bytes, self._hashed = 0, 0
        self._lock = threading.Lock()

    def feed(self, source: pa.Array, kind: SqlType, labels: pa.Array) -> int:
        """Take a batch, and return its first handle. Idle threads hash it in the meantime."""
        size = source.get_total_buffer_size()
        own = arrays.numbers(labels, np.int64).tobytes()  # a view would keep the batch's text too
        with self._lock:
            first, self.count, self.kind = self.count, self.count + len(source), kind
            if self.count > MAX_ROWS:
                raise MinhashError(f"a table can have up to {MAX_ROWS} rows, got more")
            self._labels.append(own)
            self.null_labels += labels.null_count
            due = [self._take_waiting()] if size > _BUNDLE else []  # it is not worth copying
            self._waiting.append(source)
            self._waiting_bytes += size + 32 * len(source)
            if self._waiting_bytes > _BUNDLE:
                due.append(self._take_waiting())
        self._backlog.add([task for start, sources in due for task in self._tasks(start, sources)])
        return first

    def _take_waiting(self) -> tuple[int, list[pa.Array]]:
        taken = self._hashed, self._waiting
        self._hashed += sum(map(len, self._waiting))
        self._waiting, self._waiting_bytes = [], 0
        return taken

    def _tasks(self, first: int, sources: list[pa.Array], threads: int = 1) -> list[Task]:
        if not sources or self.kind is None:
            return []
        source, spec = sources[0] if len(sources) == 1 else pa.concat_arrays(sources), self._spec
        longest = 0
        if self.kind.name == "LIST":
            lengths, wide = checks.list_shapes(source, self.kind, spec.signatures)
            if longest := int(lengths.max()):
                shortest = int(lengths[lengths > 0].min())
                self.lists.append(checks.Lists(shortest, longest, wide.sum()))
                if spec.signatures:
                    check_lengths(shortest, longest)
        rule = spec.rule(longest)

        def record(read: Callable[[], Piece]) -> None:
            piece = read()
            batch = records.batch_of(piece, first, self.wanted(piece), spec, rule, self.spill)
            if batch.sizes.size:
                self.batches.append(batch)

        return [partial(record, x) for x in records.pieces(source, self.kind, spec, threads)]

    def close(self) -> None:
        """Finish hashing, and apply new labels. Call it after the last `feed` has returned."""
        self._backlog.finish(self._tasks(*self._take_waiting(), self._threads))
        self.batches.sort(key=lambda batch: batch.handles[0])
        if self._labels:
            self.labels, self._labels = np.frombuffer(b"".join(self._labels), np.int64), []
        while self._ranks:
            if self.scopes is None:
                self.labels, self.scopes = np.zeros((2, self.count), np.int64)
            handles, *columns = self._ranks.pop()
            self.labels[handles], self.scopes[handles] = columns

    def relabel(self, handles: np.ndarray, labels: np.ndarray, scopes: np.ndarray) -> None:
        """It takes effect at the next `close`."""
        self._ranks.append((handles, labels, scopes))
