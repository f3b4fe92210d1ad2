"""The 64-bit hash of each value in an Arrow array of any type, as docs/format.md defines it."""

import numpy as np
import pyarrow as pa
lazy import pyarrow.compute as pc

from ..errors import MinhashError
from . import arrays, encoding
from .json_values import hash_json
from .sql_types import SqlType, check_depth

_AS_BYTES = {"VARCHAR", "BLOB", "BIGNUM", "UUID", "BIT", "GEOMETRY", "TIMETZ", "TIME_NS"}
_FLOATS = {"FLOAT": np.float32, "DOUBLE": np.float64}
_DAY = 86_400_000_000  # in microseconds


def _hash_decimals(array: pa.Array) -> np.ndarray:
    """Digits without zeros at either end, then the exponent: -1.50 is '-15e-1'."""
    if pa.types.is_decimal(array.type):
        scale = pa.scalar(array.type.scale)
        wide = array.cast(pa.decimal128(38, array.type.scale))
        digits = wide.view(pa.decimal128(38, 0)).cast(pa.string())
    else:  # a VARIANT's, as text, each with a scale of its own
        text = array.cast(pa.string())
        scale = pc.binary_length(pc.replace_substring_regex(text, r"^[^.]*\.?", ""))
        digits = pc.replace_substring_regex(pc.replace_substring(text, ".", ""), "^(-?)0*", r"\1")
    trimmed = pc.ascii_rtrim(digits, "0")
    zeros = pc.subtract(pc.binary_length(digits), pc.binary_length(trimmed))
    joined = pc.binary_join_element_wise(trimmed, pc.subtract(zeros, scale).cast(pa.string()), "e")
    canonical = pc.if_else(pc.equal(trimmed, ""), "0e0", joined)
    return encoding.hash_bytes("DECIMAL", *arrays.strings(canonical))


def _hash_intervals(array: pa.Array) -> np.ndarray:
    """Whole days and the rest, with 30 days to a month: equal intervals in SQL are equal here."""
    if pa.types.is_duration(array.type):
        days, rest = np.divmod(arrays.numbers(array, np.int64), _DAY)
    else:
        parts = arrays.numbers(array, np.int32).astype(np.int64)
        days, rest = np.divmod(arrays.numbers(array, np.int64)[:, 1] // 1000, _DAY)
        days += 30 * parts[:, 0] + parts[:, 1]
    return encoding.hash_numbers("INTERVAL", np.column_stack([days, rest]))


def _hash_structs(array: pa.Array, kind: SqlType, depth: int) -> np.ndarray:
    keys = hash_elements(pa.array(kind.keys, pa.string()), SqlType("VARCHAR"))
    values = np.empty((len(array), keys.size), np.uint64)
    for i, child in enumerate(kind.children):
        values[:, i] = hash_elements(array.field(i), child, depth)
    offsets = np.arange(len(array) + 1) * keys.size
    return encoding.hash_entries("STRUCT", np.tile(keys, len(array)), values.ravel(), offsets)


def _hash_unions(array: pa.Array, kind: SqlType, depth: int) -> np.ndarray:
    chosen = np.frombuffer(array.buffers()[1], np.int8, len(array), array.offset)
    hashes = np.empty(len(array), np.uint64)
    for i, (code, child) in enumerate(zip(array.type.type_codes, kind.children, strict=True)):
        np.copyto(hashes, hash_elements(array.field(i), child, depth), where=chosen == code)
    return hashes


def _hash_variants(array: pa.Array, depth: int) -> np.ndarray:
    """A VARIANT arrives as JSON, or as a struct that has one field a type and fills only one."""
    if not pa.types.is_struct(array.type):
        return hash_json(array)
    hashes = np.full(len(array), encoding.hash_null())
    for member in array.type:
        values = arrays.field(array, member.name)
        if values.null_count < len(values):
            own = hash_elements(values, SqlType(member.name), depth)
            np.copyto(hashes, own, where=arrays.valid(values))
    return hashes


def _hash_present(array: pa.Array, kind: SqlType, depth: int) -> np.ndarray:
    """Anything may stand at the NULLs."""
    name = kind.name
    match name:
        case "LIST":
            members, offsets = arrays.items(array)
            return encoding.hash_lists(hash_elements(members, kind.element, depth), offsets)
        case "MAP":
            pairs, offsets = arrays.items(array)
            keys, values = (hash_elements(pairs.field(i), kind.children[i], depth) for i in (0, 1))
            return encoding.hash_entries("MAP", keys, values, offsets)
        case "STRUCT":
            return _hash_structs(array, kind, depth)
        case "UNION":
            return _hash_unions(array, kind, depth)
        case "VARIANT":
            return _hash_variants(array, depth)
        case "JSON":
            return hash_json(array)
        case "DECIMAL":
            return _hash_decimals(array)
        case "INTERVAL":
            return _hash_intervals(array)
    if name not in encoding.TAGS or pa.types.is_time(array.type) and name == "TIME_NS":
        raise MinhashError(f"cannot hash elements of type {kind}; cast them, as in x::VARCHAR[]")
    if name in _AS_BYTES:
        return encoding.hash_bytes(name, *arrays.strings(array))
    return encoding.hash_numbers(name, arrays.numbers(array, _FLOATS.get(name, np.uint8)))


def hash_elements(array: pa.Array, kind: SqlType, depth: int = 0) -> np.ndarray:
    """A new array with the hash of each value. NULL is one value, whatever the type."""
    check_depth(depth)
    array = arrays.plain(array)
    if len(array) == 0:
        return np.empty(0, np.uint64)
    if kind.name == "NULL" or array.null_count == len(array):
        return np.full(len(array), encoding.hash_null())
    hashes = _hash_present(array, kind, depth + 1)
    if array.null_count:
        hashes[~arrays.valid(array)] = encoding.hash_null()
    return hashes
