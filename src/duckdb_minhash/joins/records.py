"""A join's first stage: each row is hashed once, and its set is kept as a record."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ..columns import arrays
from ..columns.signatures import Signatures
from ..columns.sources import Source
from ..columns.sql_types import SqlType
from ..kernels import parallel, ragged
from ..kernels.join import banding, gathering, identity
from ..kernels.join.rule import Rule
from ..kernels.sets import Sets, copy_sets, divided
from ..kernels.sketch import estimates
from .spec import Spec
from .spill import Spill, Stored


class Piece(NamedTuple):
    """Some rows of a batch, hashed."""

    rows: slice
    sets: Sets
    is_text: np.ndarray

    def identities(self, spec: Spec, out: np.ndarray | None = None) -> np.ndarray:
        """The passage rule reads a text's windows in order, so there order tells copies apart."""
        in_order = self.is_text if spec.passage else ragged.flags(False, self.is_text.size)
        return identity.identities(self.sets, in_order, out)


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
    elements: Stored
    keys: Stored
    identities: Stored | None = None  # records that are stored anew are known to be distinct


def batch_of(
    piece: Piece, first: int, wanted: np.ndarray, spec: Spec, rule: Rule, spill: Spill
) -> Batch:
    """The records of a piece's `wanted` rows that have a set. Its batch begins at `first`."""
    own, total = gathering.select(piece.sets, piece.is_text, wanted, first + piece.rows.start)
    sets, count = Sets(piece.sets.elements, own.starts, own.ends), own.sizes.size
    piece = Piece(piece.rows, sets, own.is_text.view(bool))
    return Batch(
        own.handles,
        own.sizes,
        piece.is_text,
        spill.make((total,), np.uint64, partial(copy_sets, *sets, own.places)),
        spill.make((rule.bands, count), np.uint32, partial(banding.band_keys, sets, rule)),
        spill.make((2, count), np.uint64, partial(piece.identities, spec)),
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
            assert batch.identities
            out[:, first : first + batch.sizes.size] = batch.identities()
        return out

    @cached_property
    def sizes(self) -> np.ndarray:
        return self._column("sizes", np.empty(0, np.int32))

    @cached_property
    def is_text(self) -> np.ndarray:
        return self._column("is_text", np.empty(0, bool))

    def _visit(self, records: np.ndarray, work: Callable[..., None], threads: int) -> None:
        """Call work(batch, its first record, those wanted of it, their places in `records`)."""
        places = ragged.ascending(records)
        records = records.take(places)
        edges = np.searchsorted(records, self._firsts).tolist()

        def visit(i: int) -> None:
            own = slice(edges[i], edges[i + 1])
            work(self._batches[i], self._firsts[i], records[own], places[own])

        parallel.run(visit, np.flatnonzero(np.diff(edges)).tolist(), threads)

    def take(self, records: np.ndarray, threads: int) -> Sets:
        """These records' sets, end to end in a new array."""
        offsets = ragged.offsets_of(self.sizes.take(records))
        out = arrays.empty(offsets[-1], np.uint64)

        def copy(batch: Batch, first: int, own: np.ndarray, places: np.ndarray) -> None:
            gathering.gather_sets(batch.elements(), batch.sizes, first, own, places, offsets, out)

        self._visit(records, copy, threads)
        return divided(out, offsets)

    def keys(self, records: np.ndarray, bands: int, threads: int) -> np.ndarray:
        """These records' band keys, a row for each band."""
        out = arrays.empty(bands * records.size, np.uint32).reshape(bands, records.size)

        def copy(batch: Batch, first: int, own: np.ndarray, places: np.ndarray) -> None:
            gathering.gather_keys(batch.keys(), first, own, places, out)

        self._visit(records if bands else records[:0], copy, threads)
        return out
