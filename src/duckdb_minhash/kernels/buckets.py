"""Buckets: the rows that share a key.

An entry is one word with a key in its high bits and a row's number in its low bits, so a plain
sort brings each bucket together, in row order.
"""

from typing import NamedTuple

import numpy as np

from .jit import Bytes, Index, Ints, U, Words, WordsIn, kernel


class Buckets(NamedTuple):
    rows: np.ndarray
    offsets: np.ndarray


@kernel
def _shared(entries: WordsIn, row_bits: int, right_rows: int, rows: Ints, offsets: Index) -> int:
    count, n, start = 0, 0, 0
    mask = (U(1) << U(row_bits)) - U(1)
    offsets[0] = 0
    for i in range(entries.size):  # written either way and kept by counting, as in a tokenizer
        entry = entries[U(i)]
        rows[U(n)] = entry & mask
        n += 1
        last = (i + 1 == entries.size) | (entry ^ entries[U(min(i + 1, entries.size - 1))] > mask)
        both_sides = (rows[U(start)] < right_rows) & (rows[U(n - 1)] >= right_rows)
        keep = last & (n - start > 1) & ((right_rows < 0) | both_sides)
        offsets[U(count + 1)] = n
        count += keep
        start = n if keep else start
        n = start if last else n
    return count


@kernel
def _sieve(entries: WordsIn, row_bits: int, marks: Bytes, out: Words) -> int:
    """Leave out most entries whose key no other has: that is cheaper than sorting them."""
    mask = U(marks.size - 1)
    for entry in entries:
        at = (entry >> U(row_bits)) & mask
        marks[at] = marks[at] << 1 | 1
    n = 0
    for entry in entries:
        out[U(n)] = entry
        n += marks[(entry >> U(row_bits)) & mask] > 1
    return n


def shared(entries: np.ndarray, row_bits: int, right_rows: int = -1) -> Buckets:
    """The buckets that can hold a pair.

    In a two-table join the first `right_rows` rows are the right table's, and a bucket needs a row
    from each side.
    """
    marks, kept = np.zeros(4 << entries.size.bit_length(), np.uint8), np.empty_like(entries)
    kept = kept[: _sieve(entries, row_bits, marks, kept)]
    kept.sort()
    rows, offsets = np.empty(kept.size, np.int32), np.empty(kept.size // 2 + 2, np.int64)
    count = _shared(kept, row_bits, right_rows, rows, offsets)
    return Buckets(rows[: offsets[count]].copy(), offsets[: count + 1].copy())
