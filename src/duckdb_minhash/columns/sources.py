"""A column of texts, lists, JSON or VARIANT, read as sets a piece at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import Advice, MinhashError
from ..kernels import parallel, ragged
from ..kernels.sets import Sets, distinct, divided
from . import arrays, encoding
from .arguments import Tokenization
from .elements import hash_elements
from .json_values import open_json
from .sql_types import SqlType, of_arrow

# A piece of work, in bytes: large enough to dwarf Python's overhead, small enough for the cache.
_LARGEST_PIECE = 3 << 19
_SMALLEST_PIECE = 1 << 17

_AS_TEXT = Advice(
    "cast it with x::VARCHAR for its tokens, or write [x] for a set of one",
    *["convert the column to text, or choose another"] * 2,
)
# As text, a map's keys would be parted from their values, and {a: 1, b: 2} equal {a: 2, b: 1}.
_AS_ENTRIES = Advice(
    "write map_entries(x) for its keys with their values, or map_keys(x)",
    *["convert the column to a list of its entries or of its keys"] * 2,
)


def pieces(offsets: np.ndarray, threads: int) -> list[slice]:
    """Runs of rows to work on, given their offsets in bytes; enough to occupy idle threads."""
    total, workers = int(offsets[-1]), parallel.available(threads)
    count = workers * (total // (workers * _LARGEST_PIECE) + 1)
    return ragged.cut(offsets, max(total // count + 1, _SMALLEST_PIECE))


def text_piece(data: np.ndarray, offsets: np.ndarray, rows: slice) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of some rows, with offsets from zero."""
    start, end = offsets[rows.start], offsets[rows.stop]
    encoding.check_size(end - start)
    own = offsets[rows.start : rows.stop + 1]
    return data[start:end], own - start if start else own


def _either(a: Sets, b: Sets) -> Sets:
    """Each row's set, where at most one of the two has any."""
    in_b = b.sizes > 0
    return Sets(
        np.concatenate([a.elements, b.elements]),
        np.where(in_b, b.starts + a.elements.size, a.starts),
        np.where(in_b, b.ends + a.elements.size, a.ends),
    )


class Source:
    """The rows of `array` as sets. A row without one, NULL too, reads as the empty set."""

    def __init__(self, array: Any, kind: SqlType | None, tokenization: Tokenization) -> None:
        self.kind = kind or of_arrow(array.type)
        self.array = arrays.plain(array)
        self.tokenization = tokenization
        if self.kind.name == "NULL":
            self.array = pa.nulls(len(array), pa.string())
        if self.kind.name in ("VARCHAR", "NULL", "JSON"):
            self._data, self._offsets = arrays.strings(self.array)
            self._weights = self._offsets
        elif self.kind.name == "LIST":
            tokenization.check_suits_lists()
            self._items, self._offsets = arrays.items(self.array)
            self._weights = 8 * self._offsets
            if self.kind.element.name in ("VARCHAR", "BLOB", "JSON") and len(self._items):
                self._weights += _string_offsets(self._items)[self._offsets]
        elif self.kind.name == "VARIANT":
            self._weights = arrays.strings(arrays.field(self.array, "text"))[1]
            self._weights += 8 * arrays.items(arrays.field(self.array, "items"))[1]
        else:
            raise MinhashError(
                f"source must be text, a list, JSON or VARIANT, got {self.kind}",
                _AS_ENTRIES if self.kind.name == "MAP" else _AS_TEXT,
            )

    def __len__(self) -> int:
        return len(self.array)

    def _mixed(self, texts: pa.Array, hashes: np.ndarray, offsets: np.ndarray) -> Sets:
        if hashes.size:
            self.tokenization.check_suits_lists()
        members = divided(hashes, offsets)
        if texts.null_count == len(texts):
            return members
        text = Source(texts, SqlType("VARCHAR"), self.tokenization)
        return _either(members, text.hashes(slice(0, len(text))))

    def sets(self, rows: slice) -> Sets:
        """End to end, each in order of first appearance."""
        hashes = self.hashes(rows)
        counted = self.kind.name == "VARCHAR" and self.tokenization.tokenizer == "text"
        return hashes if counted else distinct(hashes)

    def texts(self, rows: slice) -> np.ndarray:
        """Which rows would be read as text, rather than as a list."""
        if self.kind.name == "JSON":
            return arrays.valid(open_json(self.array[rows])[0])
        if self.kind.name == "VARIANT":
            return arrays.valid(arrays.field(self.array[rows], "text"))
        return ragged.flags(self.kind.name != "LIST", rows.stop - rows.start)

    def hashes(self, rows: slice) -> Sets:
        """With repeats, which a signature does not mind."""
        match self.kind.name:
            case "VARCHAR" | "NULL":
                return self.tokenization.hashes(*text_piece(self._data, self._offsets, rows))
            case "LIST":
                offsets = self._offsets[rows.start : rows.stop + 1]
                hashes = hash_elements(self._items[offsets[0] : offsets[-1]], self.kind.element)
                return divided(hashes, offsets - offsets[0])
            case "JSON":
                return self._mixed(*open_json(self.array[rows]))
        members, offsets = arrays.items(arrays.field(self.array[rows], "items"))
        texts = arrays.field(self.array[rows], "text")
        return self._mixed(texts, hash_elements(members, self.kind), offsets)

    def pieces(self, threads: int) -> list[slice]:
        return pieces(self._weights, threads)

    def each[R](self, work: Callable[[slice], R], threads: int) -> list[R]:
        """Call work(rows) on every piece, in parallel; return the results in order."""
        return parallel.run(work, self.pieces(threads), threads)


def _string_offsets(items: pa.Array) -> np.ndarray:
    nothing = items.null_count == len(items)
    return np.zeros(len(items) + 1, np.int64) if nothing else arrays.strings(items)[1]
