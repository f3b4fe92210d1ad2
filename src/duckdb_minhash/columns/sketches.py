"""From sources to signatures, tokens and exact similarities."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import MinhashError
from ..kernels import hashing, parallel, ragged, sets
from ..kernels.sketch import signing
from ..kernels.text import forms, tokens
from . import arrays
from .arguments import Tokenization
from .sources import Source, pieces, text_piece
from .sql_types import SqlType, check_comparable


def signature_matrix(source: Source, k: int, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """One unsigned signature a row, and which rows have one."""
    matrix = arrays.empty(len(source) * k, np.uint64).reshape(-1, k)
    present = np.empty(len(source), bool)

    def sign(rows: slice) -> None:
        piece = source.hashes(rows)
        signing.sign(piece, matrix[rows])
        np.greater(piece.ends, piece.starts, out=present[rows])

    source.each(sign, threads)
    return matrix, present


def minhash(source: Source, k: int, threads: int = 1) -> pa.Array:
    """The signature of each row; NULL where it has no set."""
    matrix, present = signature_matrix(source, k, threads)
    return arrays.from_words(matrix, np.arange(0, matrix.size + 1, k), present)


def _texts(text: Any, kind: SqlType) -> pa.Array:
    if kind.name not in ("VARCHAR", "NULL"):
        raise MinhashError(f"text must be VARCHAR, got {kind}; cast it with x::VARCHAR")
    return arrays.plain(text) if kind.name == "VARCHAR" else pa.nulls(len(text), pa.string())


def normalized(text: Any, kind: SqlType, threads: int = 1) -> pa.Array:
    """Each text without what a reader ignores; NULL for NULL."""
    array = _texts(text, kind)
    data, offsets = arrays.strings(array)
    found = parallel.run(
        lambda rows: forms.folded(*text_piece(data, offsets, rows)),
        pieces(offsets, threads),
        threads,
    )
    lengths = np.concatenate([np.diff(bounds) for _, bounds in found])
    folded = np.concatenate([part for part, _ in found])
    return arrays.from_bytes(folded, ragged.offsets_of(lengths), arrays.valid(array), text=True)


def token_lists(text: Any, kind: SqlType, how: Tokenization, threads: int = 1) -> pa.Array:
    """Each text's set as strings, in order of first appearance; NULL for NULL."""
    array = _texts(text, kind)
    data, offsets = arrays.strings(array)

    def list_tokens(rows: slice) -> tuple[pa.Array, np.ndarray]:
        found = tokens.tokenize(*text_piece(data, offsets, rows), how.tokenizer, how.ngram)
        bounds, sizes = found.bounds, np.diff(found.firsts)
        if how.tokenizer != "text":  # whose repeats count
            hashes = hashing.hash_in_place(hashing.STRING_TAG, *found[:2], len(bounds))
            places = np.empty(len(bounds), np.int64)
            sizes = sets.distinct(sets.divided(hashes, found.firsts), places).sizes
            bounds = bounds[places[: sizes.sum()]]
        packed = ragged.pack(found.data, *np.ascontiguousarray(bounds.T))
        return arrays.from_bytes(*packed, text=True).cast(pa.large_string()), sizes

    strings, sizes = zip(*parallel.run(list_tokens, pieces(offsets, threads), threads), strict=True)
    firsts = ragged.offsets_of(np.concatenate(sizes))
    return arrays.from_items(pa.concat_arrays(strings), firsts, arrays.valid(array))


def _compare(a: Source, b: Source, threads: int) -> np.ndarray:
    """Three rows: the sizes of a's sets, of b's, and of their intersections."""
    if arrays.is_constant(b.array) and not arrays.is_constant(a.array):
        return _compare(b, a, threads)[[1, 0, 2]]
    only = a.sets(slice(0, 1)) if len(a) and arrays.is_constant(a.array) else None

    def compare(rows: slice) -> np.ndarray:
        other = b.sets(rows)
        own = a.sets(rows) if only is None else only.take(np.zeros(other.starts.size, np.int64))
        return np.stack([own.sizes, other.sizes, sets.overlaps(own, other)])

    return np.concatenate(b.each(compare, threads), axis=1)


def exact_similarity(a: Source, b: Source, containment: bool, threads: int = 1) -> pa.Array:
    """Jaccard similarity, or the share of a's set that is in b's; NULL if either has no set."""
    check_comparable(a.kind, b.kind)
    own, other, shared = _compare(a, b, threads)
    whole = own if containment else own + other - shared
    return arrays.from_numbers(shared / np.maximum(whole, 1), (own > 0) & (other > 0))
