"""An in-memory index of signatures, for documents that arrive one at a time."""

import os
import threading
from collections.abc import Hashable
from functools import partial
from itertools import chain, repeat
from typing import Any

import numpy as np

from .. import defaults
from ..columns.arguments import signature_length
from ..errors import MinhashError, blaming
from ..joins import layout
from ..kernels.sketch import chains
from . import saved
from .documents import MinHash, as_signature, is_wide, looks_like_signature
from .saved import Contents

_INT64 = np.dtype(np.int64)
_LEAST_CAPACITY = 64
_MOST_ENTRIES = 2**31 - 1
_NO_ROW = -1  # of a key whose signature is None
_REMOVED: Any = object()


class MinHashLSH:
    """Finds the stored signatures that are similar to a given one. Threads can share it.

    A call that raises leaves the index as it was.

    Args:
        threshold: The least estimated similarity of a match.
        num_perm: The signatures' length. By default that of `minhash`, or of MinHash().
        bands: With `rows`, a layout to use in place of the one that `recall` calls for.
        rows: The positions in each band.
        recall: The least chance that a pair at the threshold is compared.
        minhash: What signs documents. With it, `insert` and `query` take documents as well as
            signatures, and `save` keeps its settings.
    """

    def __init__(
        self,
        threshold: float = defaults.THRESHOLD,
        num_perm: int | None = None,
        bands: int | None = None,
        rows: int | None = None,
        *,
        recall: float = defaults.RECALL,
        minhash: MinHash | None = None,
    ) -> None:
        with blaming("MinHashLSH"):
            if not isinstance(minhash, MinHash | None):
                raise MinhashError(f"minhash must be a MinHash, got {type(minhash).__name__}")
            usual = minhash.num_perm if minhash else defaults.NUM_PERM
            self.num_perm = signature_length(usual if num_perm is None else num_perm, "num_perm")
            if minhash and self.num_perm != usual:
                raise MinhashError(f"num_perm must be that of minhash, {usual}, got {num_perm}")
            self.bands, self.rows = layout.choose(threshold, recall, bands, rows, self.num_perm)
        self.threshold, self.minhash = float(threshold), minhash
        self._shape = (self.num_perm,)
        self._lock = threading.Lock()  # the kernels release the GIL
        self._fill(Contents([], []))

    def _fill(self, contents: Contents) -> None:
        """Start again with these, and room for as many more, which takes no memory until used."""
        keys, count = contents.keys, 0
        capacity = min(max(2 * len(keys), _LEAST_CAPACITY), _MOST_ENTRIES // self.bands)
        if len(keys) >= capacity:
            raise MinhashError(f"MinHashLSH: {self.bands} bands leave room for {capacity} keys")
        stored = np.empty((capacity, self.num_perm), np.int64)
        for block in contents.blocks:
            stored[count : count + len(block)] = block
            count += len(block)
        heads = np.full(1 << (capacity * self.bands).bit_length(), -1, np.int32)
        table = (stored, heads, np.empty(capacity * self.bands, np.uint64), self.bands, self.rows)
        if count:
            chains.link_all(*table, count)
        row_of = dict(zip(keys, chain(range(count), repeat(_NO_ROW)), strict=False))
        self._found = np.empty(capacity, np.int64)
        self._table, self._row_of, self._keys = table, row_of, keys[:count]

    def _contents(self) -> Contents:
        """Without the removed rows. A stored row never changes, so the blocks need no lock."""
        rows = np.fromiter(self._row_of.values(), np.int64, len(self._row_of))
        keys = np.fromiter(self._row_of, object, rows.size)
        signed, stored, step = rows != _NO_ROW, self._table[0], saved.BLOCK_ROWS
        rows = rows[signed]
        blocks = (stored[rows[start : start + step]] for start in range(0, rows.size, step))
        return Contents([*keys[signed], *keys[~signed]], blocks)

    def _signed(self, function: str, given: Any) -> np.ndarray | None:
        if (
            type(given) is np.ndarray
            and given.dtype is _INT64
            and given.shape == self._shape
            and given.flags.carray
            and (self.minhash is None or is_wide(given.item(0)))
        ):
            return given
        if given is None:
            return None
        if self.minhash is not None and not looks_like_signature(given):
            return self.minhash.signature(given)
        with blaming(function):
            if isinstance(given, str):
                raise MinhashError(
                    "only an index that knows its MinHash takes text, got a str; "
                    "make it with MinHashLSH(minhash=MinHash()), or pass a signature"
                )
            signature = as_signature(given)
            if signature.size != self.num_perm:
                hint = "; if these are a document's elements, pass a set" if self.minhash else ""
                raise MinhashError(
                    f"a signature's length must be {self.num_perm}, got {signature.size}{hint}"
                )
        return signature

    def insert(self, key: Hashable, signature: Any) -> None:
        """Add an entry. One without a signature, such as an empty text, never matches.

        Args:
            key: Any hashable value that is not in the index.
            signature: A signature, which is copied; or a document, if the index has a `minhash`.
        """
        signature = self._signed("MinHashLSH.insert", signature)
        with self._lock:
            if key in self._row_of:
                raise MinhashError(
                    f"MinHashLSH.insert: a key must be new, got {key!r}; remove it first"
                )
            if signature is None:
                self._row_of[key] = _NO_ROW
                return
            if len(self._keys) == len(self._found):
                self._fill(self._contents())
            row = len(self._keys)
            # The row is claimed first: after an interrupt, entering it twice would close a chain.
            self._keys.append(_REMOVED)
            chains.add(*self._table, row, signature)
            self._keys[row], self._row_of[key] = key, row

    def query(self, signature: Any, *, scores: bool = False) -> list[Any]:
        """The keys whose estimated similarity reaches the threshold: best first, then oldest.

        Args:
            signature: A signature; or a document, if the index has a `minhash`.
            scores: Give (key, similarity) for each.
        """
        signature = self._signed("MinHashLSH.query", signature)
        if signature is None:
            return []
        with self._lock:
            count = chains.matches(*self._table, self.threshold, signature, self._found)
            if not count:
                return []
            keys, ranked, k = self._keys, sorted(self._found[:count].tolist()), self.num_perm
            return [
                (key, (k - (match >> 32)) / k) if scores else key
                for match in ranked
                if (key := keys[match & 0xFFFFFFFF]) is not _REMOVED
            ]

    def remove(self, key: Hashable) -> None:
        """Forget an entry.

        Args:
            key: A key that is in the index.
        """
        with self._lock:
            if key not in self._row_of:
                raise MinhashError(f"MinHashLSH.remove: the key must be in the index, got {key!r}")
            if (row := self._row_of.pop(key)) != _NO_ROW:
                self._keys[row] = _REMOVED
            if len(self._keys) > 2 * len(self._row_of) + _LEAST_CAPACITY:
                self._fill(self._contents())

    def __contains__(self, key: object) -> bool:
        return key in self._row_of

    def __len__(self) -> int:
        return len(self._row_of)

    def __repr__(self) -> str:
        signer = f", minhash={self.minhash}" if self.minhash else ""
        return (
            f"<MinHashLSH of {len(self)} keys: threshold={self.threshold}, "
            f"num_perm={self.num_perm}, bands={self.bands}, rows={self.rows}{signer}>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            keys, blocks = self._contents()
        matrix = np.concatenate([np.empty((0, self.num_perm), np.int64), *blocks])
        empty = partial(type(self), minhash=self.minhash)
        return empty, (self.threshold, self.num_perm, self.bands, self.rows), (keys, matrix)

    def __setstate__(self, state: tuple[list[Hashable], np.ndarray]) -> None:
        self._fill(Contents(state[0], [state[1]]))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write Parquet with the columns id and signature, the settings and a checksum.

        Args:
            path: The file. An old one is replaced whole or not at all.
        """
        with self._lock:
            contents = self._contents()
        with blaming("MinHashLSH.save"):
            saved.write(path, self, contents)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> MinHashLSH:
        """The index that `save` wrote, with its threshold, layout and `minhash`.

        Args:
            path: The file. A damaged one is an error.
        """
        with blaming("MinHashLSH.load"), saved.reading(path) as (settings, contents):
            index = cls(**settings)
            index._fill(contents)
        return index
