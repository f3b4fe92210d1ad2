"""The frozen tags of docs/format.md, and how containers are hashed from their members' hashes."""

import numpy as np

from ..errors import MinhashError
from ..kernels import hashing

MAX_BYTES = 1 << 30

TAGS = {
    "NULL": 0x00,
    "BOOLEAN": 0x01,
    "BIGINT": 0x02,
    "DOUBLE": 0x03,
    "VARCHAR": hashing.STRING_TAG,
    "BLOB": 0x05,
    "FLOAT": 0x06,
    "DECIMAL": 0x07,
    "BIGNUM": 0x08,
    "UUID": 0x09,
    "BIT": 0x0A,
    "GEOMETRY": 0x0B,
    "TINYINT": 0x10,
    "SMALLINT": 0x11,
    "INTEGER": 0x12,
    "HUGEINT": 0x13,
    "UTINYINT": 0x14,
    "USMALLINT": 0x15,
    "UINTEGER": 0x16,
    "UBIGINT": 0x17,
    "UHUGEINT": 0x18,
    "DATE": 0x20,
    "TIME": 0x21,
    "TIME_NS": 0x22,
    "TIMETZ": 0x23,
    "TIMESTAMP_S": 0x24,
    "TIMESTAMP_MS": 0x25,
    "TIMESTAMP": 0x26,
    "TIMESTAMP_NS": 0x27,
    "TIMESTAMPTZ": 0x28,
    "TIMESTAMPTZ_NS": 0x29,
    "INTERVAL": 0x2A,
    "LIST": 0x30,
    "STRUCT": 0x31,
    "MAP": 0x32,
    "ENTRY": 0x33,
}


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise MinhashError(f"one value can hold up to {MAX_BYTES} bytes, got {size}")


def encoded(text: str) -> tuple[np.ndarray, np.ndarray]:
    """One text as the kernels take a column: its UTF-8 bytes, and offsets."""
    try:
        data = text.encode()
    except UnicodeEncodeError as error:
        raise MinhashError(
            f"text must be valid Unicode, got the surrogate {text[error.start]!r} at {error.start}"
        ) from None
    check_size(len(data))
    return np.frombuffer(data, np.uint8), np.array((0, len(data)), np.int64)


def hash_bytes(name: str, data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    check_size(data.size // 2)  # the rows of one piece of work, not a single value
    return hashing.hash_ranges(TAGS[name], data, offsets[:-1], offsets[1:])


def hash_numbers(name: str, values: np.ndarray) -> np.ndarray:
    """Fixed-width payloads, one a row. Floats have one zero and one NaN."""
    check_size(values.nbytes // 2)
    if values.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            values = np.where(values != values, np.nan, values + 0.0).astype(values.dtype)
    return hashing.hash_rows(TAGS[name], values)


def hash_null() -> np.uint64:
    return hash_bytes("NULL", np.empty(0, np.uint8), np.zeros(2, np.int64))[0]


def hash_lists(members: np.ndarray, offsets: np.ndarray, name: str = "LIST") -> np.ndarray:
    return hash_bytes(name, members.view(np.uint8), offsets * 8)


def hash_entries(
    name: str, keys: np.ndarray, values: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Structs or maps, whatever the order of their keys."""
    entries = hash_numbers("ENTRY", np.column_stack([keys, values]))
    owners = np.repeat(np.arange(offsets.size - 1), np.diff(offsets))
    return hash_lists(entries[np.lexsort((entries, owners))], offsets, name)
