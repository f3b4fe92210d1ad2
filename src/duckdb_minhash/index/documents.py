"""Signatures and fingerprints of single documents, equal to those of the SQL functions."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from ..columns import arrays, sketches
from ..columns.arguments import Tokenization, show, signature_length
from ..columns.elements import hash_elements
from ..columns.encoding import encoded
from ..columns.fingerprints import fingerprints
from ..columns.signatures import check_lengths
from ..columns.sources import Source
from ..columns.sql_types import of_arrow
from ..defaults import FINDING, NUM_PERM
from ..errors import MinhashError, blaming
from ..kernels import parallel, sets
from ..kernels.sketch import estimates, signing

Document = str | Iterable[Any] | None


def _as_arrow(values: Any) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError) as error:
        raise MinhashError(
            f"an element must have a SQL type, and an int must fit a BIGINT, got: {error}"
        ) from None


def _check_not_keyed(value: Any, rule: str) -> None:
    """Iterating over a record or a frame gives its names, which many of them share."""
    if hasattr(value, "columns") or (isinstance(value, Mapping) and not isinstance(value, Counter)):
        raise MinhashError(f"{rule}, got a {type(value).__name__}; pass a field, as in x['body']")


def _elements(document: Any) -> list[Any]:
    rule = "a document must be a str or an iterable of elements"
    _check_not_keyed(document, rule)
    if isinstance(document, bytes | bytearray) or not isinstance(document, Iterable):
        raise MinhashError(f"{rule}, got {type(document).__name__}")
    return list(document)


def _hash_elements(elements: list[Any]) -> np.ndarray:
    """Each type is converted apart from the others: together, Arrow would turn 1 into 1.0."""
    kinds = set(map(type, elements))
    groups: list[list[Any]] = []
    for kind in kinds:
        own = elements if len(kinds) == 1 else [x for x in elements if type(x) is kind]
        # Containers of one Python type can still differ in their SQL types.
        groups += [[x] for x in own] if issubclass(kind, dict | list | tuple) else [own]
    hashes = [hash_elements(array, of_arrow(array.type)) for array in map(_as_arrow, groups)]
    return np.concatenate([np.empty(0, np.uint64), *hashes])


def _is_missing(document: Any) -> bool:
    if isinstance(document, float):
        return document != document
    return document is None or type(document).__name__ == "NAType"  # pandas may not be installed


def as_signature(value: Any) -> np.ndarray:
    """A signature that the user gave, checked, as a contiguous int64 array."""
    array = np.asarray(value)
    if array.ndim != 1 or array.size == 0 or array.dtype.kind != "i":
        raise MinhashError(
            "a signature must be a non-empty vector of signed integers, as MinHash.signature "
            f"gives, got {type(value).__name__} of {array.dtype} with shape {array.shape}"
        )
    return np.ascontiguousarray(array, np.int64)


def is_wide(number: Any) -> bool:
    """Whether a value is an integer beyond 32 bits, as nearly all of a signature's are."""
    return isinstance(number, int | np.integer) and not -(1 << 32) < number < 1 << 32


def looks_like_signature(value: Any) -> bool:
    """Token ids and the like are a document's elements. So is anything in a set."""
    is_sequence = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
    return is_sequence and 2 * sum(map(is_wide, islice(value, 8))) > min(len(value), 8)


def similarity(a: Any, b: Any) -> float | None:
    """The share of equal positions in two signatures; None if either is None.

    Args:
        a: A signature.
        b: Another of the same length, made with the same settings.
    """
    if a is None or b is None:
        return None
    with blaming("similarity"):
        a, b = as_signature(a), as_signature(b)
        if a.size != b.size:
            check_lengths(a.size, b.size)
    offsets = np.array([0, a.size])
    return float(estimates.agreement(a.view(np.uint64), offsets, b.view(np.uint64), offsets)[0])


def simhash(text: str | Iterable[str | None] | None, bits: int = 64) -> int | None:
    """A SimHash fingerprint, as in SQL; None without features.

    Args:
        text: A text, or a list of features.
        bits: 64 or 128.
    """
    with blaming("simhash"):
        if bits not in (64, 128):
            raise MinhashError(f"bits must be 64 or 128, got {show(bits)}")
        if _is_missing(text):
            return None
        if isinstance(text, str):
            column = arrays.from_bytes(*encoded(text), text=True)
        else:
            column = _as_arrow([_elements(text)])
        words, present = fingerprints(column, of_arrow(column.type), bits // 64, 1)
    return int.from_bytes(words.astype("<u8").tobytes(), "little") if present[0] else None


class MinHash:
    """Signs documents as minhash(doc, num_perm, tokenizer, ngram) does in SQL.

    A document is a text, or an iterable of elements, where an int is a BIGINT and a float a DOUBLE.

    Args:
        num_perm: A signature's length, at most 256.
        tokenizer: "words", "ascii", "chars", or "text", which reads a text as dedup does.
        ngram: The tokens in each element. By default the tokenizer's own, as in SQL.
        normalize: Apply minhash_normalize to each text first.
    """

    def __init__(
        self,
        num_perm: int = NUM_PERM,
        tokenizer: str = FINDING.tokenizer,
        ngram: int | None = None,
        *,
        normalize: bool = FINDING.normalize,
    ) -> None:
        with blaming("MinHash"):
            self.num_perm = signature_length(num_perm, "num_perm")
            self._how = Tokenization(tokenizer, ngram, FINDING, normalize)

    @property
    def tokenizer(self) -> str:
        return self._how.tokenizer

    @property
    def ngram(self) -> int:
        return self._how.ngram

    @property
    def normalize(self) -> bool:
        return bool(self._how.normalize)

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that make a MinHash with the same signatures."""
        return {
            name: getattr(self, name) for name in ("num_perm", "tokenizer", "ngram", "normalize")
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MinHash) and self.settings == other.settings

    def __hash__(self) -> int:
        return hash(tuple(self.settings.values()))

    def __repr__(self) -> str:
        more = ", normalize=True" if self.normalize else ""
        return f"MinHash({self.num_perm}, tokenizer={self.tokenizer!r}, ngram={self.ngram}{more})"

    def _set(self, doc: Any) -> sets.Sets:
        if isinstance(doc, str):
            return self._how.hashes(*encoded(doc))
        elements = _elements(doc)
        self._how.check_suits_lists()
        hashes = _hash_elements(elements)
        return sets.divided(hashes, np.array([0, hashes.size]))

    def signature(self, doc: Document) -> np.ndarray | None:
        """An int64 array of length num_perm; None for an empty set, None or NaN.

        Args:
            doc: A text, or an iterable of elements.
        """
        if _is_missing(doc):
            return None
        try:
            own = self._set(doc)
        except MinhashError:
            with blaming("MinHash.signature"):  # entered late: it costs as much as a kernel
                raise
        if not own.ends[0]:
            return None
        out = np.empty((1, self.num_perm), np.uint64)
        signing.sign(own, out)
        return out.view(np.int64)[0]

    def signatures(self, docs: Iterable[Document]) -> list[np.ndarray | None]:
        """The signature of each document. Texts are signed together, on every core.

        Args:
            docs: An iterable of documents, or an Arrow array.
        """
        with blaming("MinHash.signatures"):
            if isinstance(docs, str | bytes):
                raise MinhashError("docs must be an iterable of documents, got one text")
            _check_not_keyed(docs, "docs must be an iterable of documents")
            if isinstance(docs, pa.Array | pa.ChunkedArray):
                return self._sign_column(docs)
            docs = list(docs)
            if set(map(type, docs)) <= {str, type(None)}:
                return self._sign_column(_as_arrow(docs))
        return list(map(self.signature, docs))

    def _sign_column(self, column: Any) -> list[np.ndarray | None]:
        source = Source(column, None, self._how)
        matrix, present = sketches.signature_matrix(source, self.num_perm, parallel.CORES)
        rows = np.fromiter(matrix.view(np.int64), object, len(matrix))
        rows[~present] = None
        return rows.tolist()

    def compare(self, a: Document, b: Document) -> float | None:
        """The estimated similarity of two documents; None if either has no set.

        Args:
            a: A document.
            b: Another.
        """
        return similarity(self.signature(a), self.signature(b))
