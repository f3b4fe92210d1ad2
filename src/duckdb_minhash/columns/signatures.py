"""Functions of finished signatures: similarity, band keys, unions and set sizes."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import MinhashError
from ..kernels import ragged
from ..kernels.sketch import estimates
from . import arrays
from .arguments import signature_length
from .sql_types import of_arrow


class Signatures:
    """A column of signatures, checked. A NULL row has length 0."""

    def __init__(self, array: Any) -> None:
        array = arrays.plain(array)
        kind = of_arrow(array.type)
        whole = ("BIGINT", "INTEGER", "SMALLINT", "TINYINT", "NULL")
        if kind.name not in ("LIST", "NULL") or kind.element.name not in whole:
            raise MinhashError(
                f"a signature must be a BIGINT[], got {kind}; make one with minhash(source, k)"
            )
        values, self.offsets = arrays.items(array)
        if values.null_count:
            raise MinhashError("a signature cannot hold NULL, got one that does")
        if values.type != pa.int64():
            values = values.cast(pa.int64())
        self.words = arrays.numbers(values, np.uint64)
        self.present = arrays.valid(array)
        self.lengths = np.diff(self.offsets)
        if (self.present & (self.lengths == 0)).any():
            raise MinhashError("a signature cannot be empty, got []")

    def only(self, rows: np.ndarray) -> np.ndarray:
        """The words of the rows in a mask, end to end."""
        return (
            self.words
            if (rows >= self.present).all()
            else self.words[np.repeat(rows, self.lengths)]
        )

    def matrix(self) -> np.ndarray:
        """The rows that are not NULL, which must have one length."""
        lengths = self.lengths[self.present]
        check_lengths(lengths[:1], lengths)
        return self.words.reshape(lengths.size, lengths[0] if lengths.size else 1)

    def by_length(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each length that occurs, a mask of its rows and their matrix."""
        masks = [(self.lengths == k, k) for k in np.unique(self.lengths[self.present])]
        return [(rows, self.only(rows).reshape(-1, k)) for rows, k in masks]


def check_lengths(a: Any, b: Any) -> None:
    a, b = np.broadcast_arrays(a, b)
    if (wrong := np.flatnonzero(a != b)).size:
        first, second = a.flat[wrong[0]], b.flat[wrong[0]]
        raise MinhashError(f"signatures must have the same length, got {first} and {second}")


def _paired(a: Any, b: Any) -> tuple[Signatures, Signatures, np.ndarray]:
    left, right = Signatures(a), Signatures(b)
    both = left.present & right.present
    check_lengths(left.lengths[both], right.lengths[both])
    return left, right, both


def similarity(a: Any, b: Any) -> pa.Array:
    """The share of equal positions; NULL if either side is."""
    left, right, both = _paired(a, b)
    shares = estimates.agreement(left.words, left.offsets, right.words, right.offsets)
    return arrays.from_numbers(shares, both)


def bands(array: Any, count: Any, rows: Any) -> pa.Array:
    """One key a band. Without `rows`, the bands divide the whole signature."""
    count = signature_length(count, "bands")
    rows = None if rows is None else signature_length(rows, "rows")
    column = Signatures(array)
    keys = np.empty((column.present.size, count), np.uint64)
    for chosen, matrix in column.by_length():
        k = matrix.shape[1]
        if rows is None and k % count:
            raise MinhashError(
                f"bands must divide the signature's length {k} unless rows is given, got {count}"
            )
        if rows is not None and count * rows > k:
            raise MinhashError(
                f"bands * rows must be at most the signature's length {k}, got {count} * {rows}"
            )
        keys[chosen] = estimates.band_keys(matrix, count, rows or k // count)
    return arrays.from_words(keys, np.arange(0, keys.size + 1, count), column.present)


def merge(a: Any, b: Any) -> pa.Array:
    """The signature of the union. A NULL side is the empty set."""
    left, right, _ = _paired(a, b)
    lengths = np.maximum(left.lengths, right.lengths)
    words = np.full(lengths.sum(), np.iinfo(np.uint64).max, np.uint64)
    words[np.repeat(left.present, lengths)] = left.words
    places = np.repeat(right.present, lengths)
    words[places] = np.minimum(words[places], right.words)
    return arrays.from_words(words, ragged.offsets_of(lengths), lengths > 0)


def merge_groups(groups: Any) -> pa.Array:
    """The union of each row's list of signatures. NULLs are skipped; only NULLs give NULL."""
    members, firsts = arrays.items(arrays.plain(groups))
    column = Signatures(members)
    owners = np.repeat(np.arange(firsts.size - 1), np.diff(firsts))
    lengths = np.zeros(firsts.size - 1, np.int64)
    lengths[owners[column.present]] = column.lengths[column.present]
    check_lengths(column.lengths[column.present], lengths[owners[column.present]])
    words = np.empty(lengths.sum(), np.uint64)
    for chosen, matrix in column.by_length():
        starts = np.flatnonzero(np.diff(owners[chosen], prepend=-1))
        merged = np.minimum.reduceat(matrix, starts)
        words[np.repeat(lengths == matrix.shape[1], lengths)] = merged.ravel()
    return arrays.from_words(words, ragged.offsets_of(lengths), lengths > 0)


def cardinality(array: Any) -> pa.Array:
    """An estimate of each set's size."""
    column = Signatures(array)
    sizes = np.zeros(column.present.size)
    for chosen, matrix in column.by_length():
        sizes[chosen] = estimates.cardinality(matrix)
    return arrays.from_numbers(sizes, column.present)
