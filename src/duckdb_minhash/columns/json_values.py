"""JSON values as elements, and JSON sources as texts and lists."""

import json

import numpy as np
import pyarrow as pa

from ..kernels import hashing, ragged
from ..kernels.text import json_scan as scan
from . import arrays, encoding
from .sql_types import check_depth


def _raw(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    return arrays.from_bytes(*ragged.pack(data, starts, ends), text=True)


def _unescaped(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    literals = ",".join(_raw(data, starts, ends).to_pylist())
    return pa.array(json.loads(f"[{literals}]"), pa.large_string())


def _hash_kind(kind: int, data: np.ndarray, values: scan.Values, depth: int) -> np.ndarray:
    starts, ends, _, integers = values
    match kind:
        case scan.NULL:
            return np.full(starts.size, encoding.hash_null())
        case scan.BOOLEAN:
            return encoding.hash_numbers("BOOLEAN", integers.astype(np.uint8))
        case scan.INTEGER:
            return encoding.hash_numbers("BIGINT", integers)
        case scan.LONG_INTEGER:
            return hashing.hash_ranges(encoding.TAGS["BIGNUM"], data, starts, ends)
        case scan.NUMBER:
            parsed = _raw(data, starts, ends).cast(pa.float64())
            return encoding.hash_numbers("DOUBLE", arrays.numbers(parsed, np.float64))
        case scan.STRING:
            return hashing.hash_ranges(encoding.TAGS["VARCHAR"], data, starts + 1, ends - 1)
        case scan.ESCAPED_STRING:
            return encoding.hash_bytes("VARCHAR", *arrays.strings(_unescaped(data, starts, ends)))
    check_depth(depth + 1)
    members, offsets = scan.children(data, starts, ends)
    hashes = _hash_values(data, members, depth + 1)
    if kind == scan.ARRAY:
        return encoding.hash_lists(hashes, offsets)
    return encoding.hash_entries("STRUCT", hashes[0::2], hashes[1::2], offsets // 2)


def _hash_values(data: np.ndarray, values: scan.Values, depth: int) -> np.ndarray:
    kinds = np.flatnonzero(np.bincount(values.kinds)).tolist()
    if len(kinds) == 1:
        return _hash_kind(kinds[0], data, values, depth)
    hashes = np.empty(values.kinds.size, np.uint64)
    for kind in kinds:
        chosen = np.flatnonzero(values.kinds == kind)
        hashes[chosen] = _hash_kind(kind, data, scan.Values(*(x[chosen] for x in values)), depth)
    return hashes


def _read(array: pa.Array) -> tuple[np.ndarray, scan.Values]:
    data, offsets = arrays.strings(array)
    encoding.check_size(data.size // 2)
    return data, scan.classify(data, offsets[:-1], offsets[1:])


def hash_json(array: pa.Array) -> np.ndarray:
    """The element hash of each JSON text."""
    return _hash_values(*_read(array), 1)


def open_json(array: pa.Array) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """The rows that are strings, as text; and the hashed members of those that are arrays.

    A row of another kind is NULL in the first and has no members.
    """
    data, (starts, ends, kinds, _) = _read(array)
    members, offsets = scan.children(data, starts, np.where(kinds == scan.ARRAY, ends, starts))
    is_string = np.isin(kinds, (scan.STRING, scan.ESCAPED_STRING))
    texts = pa.nulls(len(array), pa.string())
    if is_string.any():
        places = arrays.from_numbers(np.cumsum(is_string) - 1, is_string)
        texts = _unescaped(data, starts[is_string], ends[is_string]).take(places)
    return texts, _hash_values(data, members, 1), offsets
