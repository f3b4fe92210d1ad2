"""Code points in UTF-8 bytes. Invalid bytes give some code point, and never a read outside."""

from typing import Any

import numpy as np

from ..jit import Bytes, BytesIn, Signed, U, helper
from ..lanes import BLOCK, bytes_between


@helper
def decode(data: BytesIn, at: int, end: int) -> tuple[int, int]:
    """The code point at `at`, and where the next begins."""
    lead = Signed(data[U(at)])
    if lead < 0xC0:
        return lead & 0x7F, at + 1
    if lead < 0xE0 and at + 1 < end:
        return (lead & 0x1F) << 6 | (data[U(at + 1)] & 0x3F), at + 2
    if lead < 0xF0 and at + 2 < end:
        return (lead & 0xF) << 12 | (data[U(at + 1)] & 0x3F) << 6 | (data[U(at + 2)] & 0x3F), at + 3
    point = lead & 0x7
    for i in range(at + 1, min(at + 4, end)):
        point = point << 6 | (data[U(i)] & 0x3F)
    return min(point, 0x10FFFF), min(at + 4, end)


@helper
def encode(point: int, out: Bytes, to: int) -> int:
    """Write a code point, and return where the next goes."""
    if point < 0x80:
        out[U(to)] = point
        return to + 1
    more = 1 + (point >= 0x800) + (point >= 0x10000)
    out[U(to)] = (0xFF80 >> more) | point >> 6 * more
    for i in range(1, more + 1):
        out[U(to + i)] = 0x80 | (point >> 6 * (more - i)) & 0x3F
    return to + more + 1


@helper
def is_white_space(point: int) -> bool:
    if point < 0x1680:
        return (point == 0x20) | (9 <= point <= 13) | (point == 0x85) | (point == 0xA0)
    return point <= 0x3000 and (
        0x2000 <= point <= 0x200A or point in (0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)
    )


def whole_block(data: np.ndarray) -> np.ndarray:
    """`data`, padded if it is too short for `between`."""
    if data.size >= BLOCK:
        return data
    padded = np.zeros(BLOCK, np.uint8)
    padded[: data.size] = data
    return padded


@helper
def between(data: BytesIn, at: int, end: int, low: int, high: int) -> Any:
    """Bit i is set when low <= data[at + i] <= high, for up to a BLOCK of bytes before `end`."""
    safe = min(at, data.size - BLOCK)
    inside = ~U(0) >> U(max(BLOCK - (end - at), 0))
    return (bytes_between(data, safe, low, high) >> U(at - safe)) & inside


@helper
def word_bytes(data: BytesIn, at: int, end: int) -> Any:
    """The ASCII letters, digits and `_` of a block."""
    letters = between(data, at, end, 65, 90) | between(data, at, end, 97, 122)
    return letters | between(data, at, end, 48, 57) | between(data, at, end, 95, 95)


@helper
def blank_bytes(data: BytesIn, at: int, end: int) -> Any:
    """The ASCII white space of a block."""
    return between(data, at, end, 9, 13) | between(data, at, end, 32, 32)


@helper
def _begun(data: BytesIn, at: int, end: int, first: int, last: int, low: int, high: int) -> Any:
    """The bytes from `first` to `last` that are followed by one from `low` to `high`."""
    return between(data, at, end, first, last) & between(data, at, end, low, high) >> U(1)


@helper
def usual_letters(data: BytesIn, at: int, end: int) -> tuple[Any, Any]:
    """A block's bytes of the commonest characters of class 1 beyond ASCII, and of class 2.

    Their first two bytes tell, which spares decoding them. Any other character, and one that
    crosses the block's end, is left to the table.
    """
    two = _begun(data, at, end, 0xC3, 0xC3, 0x98, 0xB6)  # Latin
    two |= _begun(data, at, end, 0xC4, 0xCA, 0x80, 0xBF)
    two |= _begun(data, at, end, 0xCE, 0xCE, 0xA3, 0xBF)  # Greek
    two |= _begun(data, at, end, 0xCF, 0xCF, 0x80, 0xB5)
    two |= _begun(data, at, end, 0xD0, 0xD1, 0x80, 0xBF)  # Cyrillic
    two |= _begun(data, at, end, 0xD8, 0xD8, 0xA0, 0xBF)  # Arabic
    two |= _begun(data, at, end, 0xD9, 0xD9, 0x80, 0xA9)
    three = _begun(data, at, end, 0xE1, 0xE1, 0xB8, 0xBB)  # Vietnamese
    three |= _begun(data, at, end, 0xEB, 0xEC, 0x80, 0xBF)  # Hangul
    han = _begun(data, at, end, 0xE4, 0xE4, 0xB8, 0xBF)
    han |= _begun(data, at, end, 0xE5, 0xE9, 0x80, 0xBF)
    whole = between(data, at, end, 0x80, 0xBF) >> U(2)
    return two * U(0b11) | (three & whole) * U(0b111), (han & whole) * U(0b111)


@helper
def mark_bytes(mask: Any, spill: Any, bit: int, length: int, wanted: Any) -> tuple[Any, Any]:
    """If `wanted`, add a character's bytes to a block's mask, and any beyond it to `spill`."""
    own = (U(wanted) << U(length)) - U(wanted)
    return mask | own << U(bit), spill | own >> U(1) >> U(63 - bit)
