"""A join's first stage: each row's set as one blob, with what is needed to recognise its copies."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..columns import arrays
from ..columns.signatures import Signatures
from ..columns.sources import Source
from ..columns.sql_types import SqlType
from ..kernels import ragged
from ..kernels.join import search
from ..kernels.sets import Sets, divided
from ..kernels.sketch import estimates
from .spec import JoinOptions


def _piece(sets: Sets) -> tuple[np.ndarray, ...]:
    return sets.elements.view(np.uint8), sets.sizes, search.fingerprints(sets)


def _list_shapes(source: Any, kind: SqlType) -> tuple[pa.Array, pa.Array]:
    """For a BIGINT[]: its length, and how many more of its values exceed 2^32 in size than not."""
    if kind != SqlType("LIST", (SqlType("BIGINT"),)):
        return (pa.nulls(len(source), pa.int32()),) * 2
    values, offsets = arrays.items(arrays.plain(source))
    huge = (arrays.numbers(values, np.uint64) + np.uint64(2**32) > 2**33) & arrays.valid(values)
    lengths = np.diff(offsets)
    wide = 2 * np.diff(ragged.offsets_of(huge)[offsets]) - lengths
    return tuple(arrays.from_numbers(x.astype(np.int32), lengths > 0) for x in (lengths, wide))


def records(source: Any, kind: SqlType, options: JoinOptions, threads: int = 1) -> dict[str, Any]:
    """The fields of each row's record. `elements` is NULL and `size` 0 where there is no set."""
    options.rule()  # a slip should not wait until the whole table is hashed
    how = options.tokenization()
    if options.signatures:
        column = Signatures(source)
        found = [_piece(estimates.as_sets(column.words, column.offsets))]
    else:
        rows = Source(source, kind, how)
        found = rows.each(lambda piece: _piece(rows.sets(piece)), threads)
    if len(found) > 1:
        found = [tuple(np.concatenate(x, axis=-1) for x in zip(*found, strict=True))]
    data, sizes, prints = found[0]
    length, wide = _list_shapes(source, kind)
    if options.signatures:
        length = arrays.from_numbers(sizes.astype(np.int32), sizes > 0)
    return {
        "elements": arrays.from_bytes(data, 8 * ragged.offsets_of(sizes), sizes > 0),
        "size": sizes.astype(np.int32),
        "low": prints[0].view(np.int64),
        "high": prints[1].view(np.int64),
        "length": length,
        "wide": wide,
    }


def sets_of(elements: pa.Array) -> Sets:
    """The sets in a column of `elements`, in place."""
    data, offsets = arrays.strings(arrays.plain(elements))
    offsets >>= 3
    return divided(data.view(np.uint64), offsets)
