"""SimHash fingerprints of texts and of lists of strings."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import MinhashError
from ..kernels import parallel, ragged
from ..kernels.sketch import simhash
from . import arrays
from .sources import pieces, text_piece
from .sql_types import SqlType


def _strings(array: pa.Array, kind: SqlType) -> pa.Array:
    return pa.nulls(len(array), pa.string()) if kind.name == "NULL" else array


def fingerprints(
    source: Any, kind: SqlType, words: int, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """A matrix with `words` 64-bit words a row, the low one first; and which rows have features."""
    if kind.element.name not in ("VARCHAR", "NULL"):
        cast = "x::VARCHAR[]" if kind.name == "LIST" else "x::VARCHAR"
        raise MinhashError(f"source must be VARCHAR or VARCHAR[], got {kind}; cast it with {cast}")
    array = arrays.plain(source)
    out = np.empty((len(array), words), np.uint64)
    if kind.name == "LIST":
        features, firsts = arrays.items(array)
        features = _strings(features, kind.element)
        data, offsets = arrays.strings(features)
        kept = arrays.valid(features)
        firsts = ragged.offsets_of(kept)[firsts]
        simhash.fingerprints(data, offsets[:-1][kept], offsets[1:][kept], firsts, out)
        return out, np.diff(firsts) > 0
    data, offsets = arrays.strings(_strings(array, kind))

    def vote(rows: slice) -> np.ndarray:
        text, bounds = text_piece(data, offsets, rows)
        starts, ends, firsts = simhash.pieces(text, bounds)
        simhash.fingerprints(text, starts, ends, firsts, out[rows])
        return np.diff(firsts) > 0

    return out, np.concatenate(parallel.run(vote, pieces(offsets, threads), threads))
