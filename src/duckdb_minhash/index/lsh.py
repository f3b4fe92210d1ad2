"""An in-memory index of signatures, for documents that arrive one at a time."""

import os
import threading
from collections.abc import Hashable
from typing import Any

import numpy as np

from ..columns.arguments import signature_length
from ..errors import MinhashError, blaming
from ..joins import layout
from ..kernels.sketch import chains
from . import saved
from .documents import as_signature

_INT64 = np.dtype(np.int64)
_LEAST_CAPACITY = 64
_MOST_ENTRIES = 2**31 - 1
_NO_ROW = -1  # of a key whose signature is None
_REMOVED: Any = object()


class MinHashLSH:
    """Finds the stored signatures that are similar to a given one. Threads can share it.

    Bands and rows are those of the macros with signatures := true: chosen for `recall` at
    `threshold`, unless both are given. A call that raises leaves the index as it was.
    """

    def __init__(
        self,
        threshold: float = 0.8,
        num_perm: int = 128,
        bands: int | None = None,
        rows: int | None = None,
        *,
        recall: float = 0.99,
    ) -> None:
        with blaming("MinHashLSH"):
            self.num_perm = signature_length(num_perm, "num_perm")
            self.bands, self.rows = layout.choose(threshold, recall, bands, rows, self.num_perm)
        self.threshold = float(threshold)
        self._shape = (self.num_perm,)
        self._lock = threading.Lock()  # the kernels release the GIL
        self._fill([], np.empty((0, self.num_perm), np.int64))

    def _fill(self, keys: list[Hashable], matrix: np.ndarray) -> None:
        """Start again with these, and room for as many more. Keys beyond the matrix have None."""
        count = len(matrix)
        capacity = min(max(2 * count, _LEAST_CAPACITY), _MOST_ENTRIES // self.bands)
        if count >= capacity:
            raise MinhashError(f"MinHashLSH: {self.bands} bands leave room for {capacity} keys")
        stored = np.empty((capacity, self.num_perm), np.int64)
        stored[:count] = matrix
        heads = np.full(1 << (capacity * self.bands).bit_length(), -1, np.int32)
        table = (stored, heads, np.empty(capacity * self.bands, np.uint64), self.bands, self.rows)
        if count:
            chains.link_all(*table, count)
        row_of = dict(zip(keys, range(count), strict=False)) | dict.fromkeys(keys[count:], _NO_ROW)
        self._found = np.empty(capacity, np.int64)
        self._table, self._row_of, self._keys = table, row_of, keys[:count]

    def _contents(self) -> tuple[list[Hashable], np.ndarray]:
        """What `_fill` takes, without the removed rows."""
        rows = np.fromiter(self._row_of.values(), np.int64, len(self._row_of))
        keys = np.fromiter(self._row_of, object, rows.size)
        signed = rows != _NO_ROW
        return [*keys[signed], *keys[~signed]], self._table[0][rows[signed]]

    def _checked(self, function: str, signature: Any) -> np.ndarray:
        if (
            type(signature) is np.ndarray
            and signature.dtype is _INT64
            and signature.shape == self._shape
            and signature.flags.carray
        ):
            return signature
        with blaming(function):
            signature = as_signature(signature)
            if signature.size != self.num_perm:
                raise MinhashError(
                    f"a signature's length must be {self.num_perm}, got {signature.size}"
                )
        return signature

    def insert(self, key: Hashable, signature: Any) -> None:
        """Add a copy of a signature under a new key. One that is None never matches."""
        if signature is not None:
            signature = self._checked("MinHashLSH.insert", signature)
        with self._lock:
            if key in self._row_of:
                raise MinhashError(
                    f"MinHashLSH.insert: a key must be new, got {key!r}; remove it first"
                )
            if signature is None:
                self._row_of[key] = _NO_ROW
                return
            if len(self._keys) == len(self._found):
                self._fill(*self._contents())
            row = len(self._keys)
            # The row is claimed first: after an interrupt, entering it twice would close a chain.
            self._keys.append(_REMOVED)
            chains.add(*self._table, row, signature)
            self._keys[row], self._row_of[key] = key, row

    def query(self, signature: Any) -> list[Any]:
        """The keys whose estimated similarity reaches the threshold: best first, then oldest."""
        if signature is None:
            return []
        signature = self._checked("MinHashLSH.query", signature)
        with self._lock:
            count = chains.matches(*self._table, self.threshold, signature, self._found)
            if not count:
                return []
            keys, ranked = self._keys, sorted(self._found[:count].tolist())
            return [key for match in ranked if (key := keys[match & 0xFFFFFFFF]) is not _REMOVED]

    def remove(self, key: Hashable) -> None:
        """Forget a key, which must be in the index."""
        with self._lock:
            if key not in self._row_of:
                raise MinhashError(f"MinHashLSH.remove: the key must be in the index, got {key!r}")
            if (row := self._row_of.pop(key)) != _NO_ROW:
                self._keys[row] = _REMOVED
            if len(self._keys) > 2 * len(self._row_of) + _LEAST_CAPACITY:
                self._fill(*self._contents())

    def __contains__(self, key: object) -> bool:
        return key in self._row_of

    def __len__(self) -> int:
        return len(self._row_of)

    def __repr__(self) -> str:
        return (
            f"<MinHashLSH of {len(self)} keys: threshold={self.threshold}, "
            f"num_perm={self.num_perm}, bands={self.bands}, rows={self.rows}>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            settings = (self.threshold, self.num_perm, self.bands, self.rows)
            return type(self), settings, self._contents()

    def __setstate__(self, contents: tuple[list[Hashable], np.ndarray]) -> None:
        self._fill(*contents)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write Parquet with the columns id and signature. An old file is replaced only whole."""
        with self._lock:
            contents = self._contents()
        with blaming("MinHashLSH.save"):
            saved.write(path, self, *contents)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "MinHashLSH":
        """The index that `save` wrote, with its threshold and layout."""
        with blaming("MinHashLSH.load"):
            settings, keys, matrix = saved.read(path)
        index = cls(**settings)
        index._fill(keys, matrix)
        return index
