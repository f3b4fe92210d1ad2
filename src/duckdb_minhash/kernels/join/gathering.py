"""Moving records: from a piece's rows into a batch, and from batches into a part."""

from typing import NamedTuple

import numpy as np

from ..jit import (
    Bytes,
    BytesIn,
    HalfMatrix,
    HalfMatrixIn,
    Index,
    IndexIn,
    Ints,
    IntsIn,
    U,
    Words,
    WordsIn,
    kernel,
)
from ..sets import Sets, copy_set


class Selection(NamedTuple):
    """Some sets of a piece, and the `places` that they would have if laid end to end."""

    handles: Index
    starts: Index
    ends: Index
    places: Index
    sizes: Ints
    is_text: Bytes


@kernel
def _select(
    starts: IndexIn, ends: IndexIn, is_text: BytesIn, wanted: BytesIn, first: int, out: Selection
) -> tuple[int, int]:
    n, total = 0, 0
    for row in range(starts.size):
        if wanted[row] and ends[row] > starts[row]:
            out.handles[n], out.starts[n], out.ends[n] = first + row, starts[row], ends[row]
            out.places[n], out.sizes[n], out.is_text[n] = (
                total,
                ends[row] - starts[row],
                is_text[row],
            )
            n, total = n + 1, total + ends[row] - starts[row]
    return n, total


def select(
    sets: Sets, is_text: np.ndarray, wanted: np.ndarray, first: int
) -> tuple[Selection, int]:
    """The wanted sets that are not empty, with handles from `first` on; and their total size."""
    kinds = np.int64, np.int64, np.int64, np.int64, np.int32, np.uint8
    out = Selection(*(np.empty(wanted.size, kind) for kind in kinds))
    flags = is_text.view(np.uint8), wanted.view(np.uint8)
    count, total = _select(sets.starts, sets.ends, *flags, first, out)
    for column in out:
        column.resize(count, refcheck=False)
    return out, total


@kernel
def gather_sets(
    elements: WordsIn,
    sizes: IntsIn,
    first: int,
    records: IndexIn,
    places: IndexIn,
    offsets: IndexIn,
    out: Words,
) -> None:
    """Of a batch whose records begin at `first`, copy the ascending `records` to their places."""
    record, start = first, 0
    for i in range(records.size):
        while record < records[i]:
            record, start = record + 1, start + sizes[U(record - first)]
        copy_set(elements[start : start + sizes[U(record - first)]], out[offsets[U(places[i])] :])


@kernel
def gather_keys(
    keys: HalfMatrixIn, first: int, records: IndexIn, places: IndexIn, out: HalfMatrix
) -> None:
    """The same for its keys, which are columns."""
    for band in range(out.shape[0]):
        for i in range(records.size):
            out[band, U(places[U(i)])] = keys[band, U(records[U(i)] - first)]
