"""A join's first stage: each row is hashed once, and its set is kept as a record."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ..columns.signatures import Signatures
from ..columns.sources import Source
from ..columns.sql_types import SqlType
from ..kernels import parallel, ragged
from ..kernels.join import banding, identity
from ..kernels.join.rule import Rule
from ..kernels.sets import Sets, copy_sets, divided, packed
from ..kernels.sketch import estimates
from .spec import Spec
from .spill import Spill, Stored


class Piece(NamedTuple):
    """Some rows of a batch, hashed."""

    rows: slice
    sets: Sets
    is_text: np.ndarray

    def identities(self, spec: Spec) -> np.ndarray:
        """The passage rule reads a text's windows in order, so there order tells copies apart."""
        return identity.identities(self.sets, self.is_text & (spec.passage > 0))


def pieces(source: Any, kind: SqlType, spec: Spec, threads: int) -> list[Callable[[], Piece]]:
    """A batch as pieces that fit a cache. Each is hashed when it is called, by any thread."""
    if spec.signatures:
        column = Signatures(source)

        def label(rows: slice) -> Piece:
            offsets = column.offsets[rows.start : rows.stop + 1]
            sets = estimates.as_sets(column.words[offsets[0] : offsets[-1]], offsets - offsets[0])
            return Piece(rows, sets, np.zeros(sets.starts.size, bool))

        return [partial(label, rows) for rows in ragged.cut(column.offsets, 1 << 16)]
    texts = Source(source, kind, spec.reading)

    def read(rows: slice) -> Piece:
        return Piece(rows, texts.sets(rows), texts.texts(rows))

    return [partial(read, rows) for rows in texts.pieces(threads)]


class Batch(NamedTuple):
    """The records of one piece. The Stored arrays may be on disk."""

    handles: np.ndarray  # the rows' numbers, in the order of their arrival
    sizes: np.ndarray
    is_text: np.ndarray
    identities: Stored
    elements: Stored
    keys: Stored


def batch_of(
    piece: Piece, first: int, wanted: np.ndarray, spec: Spec, rule: Rule, spill: Spill
) -> Batch:
    """The records of the `wanted` rows of a piece, whose batch's handles begin at `first`."""
    rows = np.flatnonzero(wanted)
    sets = piece.sets.take(rows)
    sizes = sets.sizes
    if sizes.sum() != sets.elements.size:
        sets = packed(sets)
    piece = Piece(piece.rows, sets, piece.is_text[rows])
    return Batch(
        rows + (first + piece.rows.start),
        sizes.astype(np.int32),
        piece.is_text,
        spill.keep(piece.identities(spec)),
        spill.keep(sets.elements),
        spill.keep(banding.band_keys(sets, rule)),
    )


class Records:
    """The records of finished batches, numbered from 0 in the order of the batches."""

    def __init__(self, batches: list[Batch]) -> None:
        self._batches = batches
        self._firsts = ragged.offsets_of(np.array([x.sizes.size for x in batches], np.int64))

    def __len__(self) -> int:
        return int(self._firsts[-1])

    def _column(self, name: str, nothing: np.ndarray) -> np.ndarray:
        return np.concatenate([nothing, *(getattr(x, name) for x in self._batches)])

    def handles(self) -> np.ndarray:
        return self._column("handles", np.empty(0, np.int64))

    def identities(self) -> np.ndarray:
        out = np.empty((2, len(self)), np.uint64)
        for batch, first in zip(self._batches, self._firsts, strict=False):
            out[:, first : first + batch.sizes.size] = batch.identities()
        return out

    @cached_property
    def sizes(self) -> np.ndarray:
        return self._column("sizes", np.empty(0, np.int32))

    @cached_property
    def is_text(self) -> np.ndarray:
        return self._column("is_text", np.empty(0, bool))

    def _visit(
        self,
        records: np.ndarray,
        work: Callable[[Batch, np.ndarray, np.ndarray], None],
        threads: int,
    ) -> None:
        """Call work(batch, places in `records`, rows of the batch) for each batch that has some."""
        places = None if (records[1:] > records[:-1]).all() else ragged.ascending(records)
        ordered = records if places is None else records[places]
        edges = np.searchsorted(ordered, self._firsts).tolist()

        def visit(i: int) -> None:
            own = slice(edges[i], edges[i + 1])
            rows = ordered[own] - self._firsts[i]
            work(
                self._batches[i],
                np.arange(own.start, own.stop) if places is None else places[own],
                rows,
            )

        parallel.run(visit, np.flatnonzero(np.diff(edges)).tolist(), threads)

    def take(self, records: np.ndarray, threads: int) -> Sets:
        """These records' sets, end to end in a new array."""
        offsets = ragged.offsets_of(self.sizes[records])
        out = np.empty(offsets[-1], np.uint64)

        def copy(batch: Batch, places: np.ndarray, rows: np.ndarray) -> None:
            own = ragged.offsets_of(batch.sizes)
            copy_sets(batch.elements(), own[rows], own[rows + 1], offsets[places], out)

        self._visit(records, copy, threads)
        return divided(out, offsets)

    def keys(self, records: np.ndarray, bands: int, threads: int) -> np.ndarray:
        """These records' band keys, a row for each band."""
        out = np.empty((bands, records.size), np.uint32)

        def copy(batch: Batch, places: np.ndarray, rows: np.ndarray) -> None:
            banding.copy_keys(batch.keys(), rows, places, out)

        self._visit(records if bands else records[:0], copy, threads)
        return out
