"""A hash table from bands to the stored signatures that have them, which grows a row at a time.

Entry `row * bands + band` is one band of one row. `heads` holds each slot's latest entry, or -1.
An entry's link has the entry before it, plus one, in its low half and part of the band's hash in
its high half, so that most strangers in a slot are passed without reading their signatures.
The hash is never stored in a file.
"""

from typing import Annotated, Any

import numpy as np
from numba import types

from ..hashing import LOW_HALF
from ..jit import Index, IndexIn, Ints, U, Words, helper, kernel
from ..mixing import mix

Rows = Annotated[np.ndarray, types.int64[:, ::1]]


@helper
def _hash(signature: Any, band: int, rows: int) -> Any:
    h = U(band)
    for i in range(band * rows, (band + 1) * rows):
        h = h * U(0x9E3779B97F4A7C15) + U(signature[U(i)])
    return mix(h)


@helper
def _link(stored: Rows, heads: Ints, links: Words, bands: int, rows: int, row: int) -> None:
    for band in range(bands):
        h = _hash(stored[row], band, rows)
        slot, entry = h & U(heads.size - 1), row * bands + band
        links[U(entry)] = (h & ~LOW_HALF) | U(heads[slot] + 1)
        heads[slot] = entry


@kernel
def link_all(stored: Rows, heads: Ints, links: Words, bands: int, rows: int, count: int) -> None:
    """Enter the first `count` stored signatures in an empty table."""
    for row in range(count):
        _link(stored, heads, links, bands, rows, row)


@kernel
def add(
    stored: Rows, heads: Ints, links: Words, bands: int, rows: int, row: int, signature: IndexIn
) -> None:
    """Store a signature in a free row, and enter it."""
    for i in range(signature.size):
        stored[row, U(i)] = signature[U(i)]
    _link(stored, heads, links, bands, rows, row)


@helper
def _first_shared_band(a: Any, b: Any, bands: int, rows: int) -> int:
    for band in range(bands):
        i = band * rows
        while i < (band + 1) * rows and a[U(i)] == b[U(i)]:
            i += 1
        if i == (band + 1) * rows:
            return band
    return -1


@kernel
def matches(
    stored: Rows,
    heads: Ints,
    links: Words,
    bands: int,
    rows: int,
    threshold: float,
    signature: IndexIn,
    out: Index,
) -> int:
    """Count the rows that share a band with `signature` and agree with it enough.

    `out` gets each once, as (unequal positions << 32) | row, which sorts the best first.
    """
    count, k = 0, signature.size
    for band in range(bands):
        h = _hash(signature, band, rows)
        entry = np.int64(heads[h & U(heads.size - 1)])
        while entry >= 0:
            link = links[U(entry)]
            if (link ^ h) <= LOW_HALF and entry % bands == band:
                row = entry // bands
                if _first_shared_band(stored[row], signature, bands, rows) == band:
                    equal = 0
                    for i in range(k):
                        equal += stored[row, U(i)] == signature[U(i)]
                    if equal / k >= threshold:
                        out[count] = (k - equal) << 32 | row
                        count += 1
            entry = np.int64(link & LOW_HALF) - 1
    return count
