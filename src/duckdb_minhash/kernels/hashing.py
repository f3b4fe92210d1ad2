"""Element hashes: XXH64 of a tag byte, an 8-byte length and a payload, WIDTH payloads at a time.

A payload is given as a span of a byte array: one word, with the start in its low half and the end
in its high half. The message itself is never assembled.
"""

from typing import Any

import numpy as np

from .jit import BytesIn, U, Words, WordsIn, helper, kernel
from .lanes import WIDTH, gather, lanes_at_least, load, minimum, splat, store, where_at_least

_P1 = U(0x9E3779B185EBCA87)
_P2 = U(0xC2B2AE3D27D4EB4F)
_P3 = U(0x165667B19E3779F9)
_P4 = U(0x85EBCA77C2B2AE63)
_P5 = U(0x27D4EB2F165667C5)

STRING_TAG = 0x04
_HEADER = 9
LOW_HALF = U(0xFFFFFFFF)


@helper
def _rotate(x: Any, bits: int) -> Any:
    return (x << bits) | (x >> (64 - bits))


@helper
def _round(state: Any, word: Any) -> Any:
    return _rotate(state + word * _P2, 31) * _P1


@helper
def _merge(h: Any, state: Any) -> Any:
    return (h ^ _round(splat(0), state)) * _P1 + _P4


@helper
def _absorb(h: Any, word: Any) -> Any:
    return _rotate(h ^ _round(splat(0), word), 27) * _P1 + _P4


@helper
def _read(data: BytesIn, position: Any) -> Any:
    """Eight bytes at each position. Near the end of `data`, read earlier and shift."""
    safe = minimum(position, data.size - 8)
    return gather(data, safe) >> (((position - safe) & 7) << 3)


@helper
def _stripes(data: BytesIn, start: Any, total: Any, first: Any, second: Any) -> Any:
    """XXH64's state after the whole 32-byte stripes of a message that starts with two words."""
    a = _round(splat(_P1) + _P2, first)
    b = _round(splat(_P2), second)
    c = _round(splat(0), _read(data, start + 7))
    d = _round(splat(0) - _P1, _read(data, start + 15))
    end = 64
    while lanes_at_least(total, end):
        at = start + (end - 32 - _HEADER)
        a = where_at_least(total, end, _round(a, _read(data, at)), a)
        b = where_at_least(total, end, _round(b, _read(data, at + 8)), b)
        c = where_at_least(total, end, _round(c, _read(data, at + 16)), c)
        d = where_at_least(total, end, _round(d, _read(data, at + 24)), d)
        end += 32
    h = _rotate(a, 1) + _rotate(b, 7) + _rotate(c, 12) + _rotate(d, 18)
    return _merge(_merge(_merge(_merge(h, a), b), c), d)


@kernel
def _hash_spans(tag: int, data: BytesIn, spans: WordsIn, out: Words) -> None:
    for i in range(0, spans.size, WIDTH):
        span = load(spans, i)
        start = span & LOW_HALF
        length = (span >> 32) - start
        total = length + _HEADER
        first = (length << 8) | tag
        word = _read(data, start) << 8  # the length's top byte is zero, then the payload begins
        h = _absorb(total + _P5, first)
        left = length + 1
        if lanes_at_least(total, 32):
            h = where_at_least(total, 32, _stripes(data, start, total, first, word) + total, h)
            left = where_at_least(total, 32, total & 31, left)
            word = where_at_least(total, 32, _read(data, start + length - left), word)
        while lanes_at_least(left, 8):
            h = where_at_least(left, 8, _absorb(h, word), h)
            word = where_at_least(left, 8, _read(data, start + length - left + 8), word)
            left = where_at_least(left, 8, left - 8, left)
        h = where_at_least(left, 4, _rotate(h ^ ((word & LOW_HALF) * _P1), 23) * _P2 + _P3, h)
        word = where_at_least(left, 4, word >> 32, word)
        for byte in range(3):
            step = _rotate(h ^ (((word >> (8 * byte)) & 0xFF) * _P5), 11) * _P1
            h = where_at_least(left & 3, byte + 1, step, h)
        h = (h ^ (h >> 33)) * _P2
        h = (h ^ (h >> 29)) * _P3
        store(out, i, h ^ (h >> 32))


def empty_spans(capacity: int) -> np.ndarray:
    """Room for `capacity` spans, and for the padding that `hash_in_place` needs after them."""
    return np.empty(capacity + WIDTH, np.uint64)


def hash_in_place(tag: int, data: np.ndarray, spans: np.ndarray, count: int) -> np.ndarray:
    """Replace the first `count` of `empty_spans` with their hashes, and return those."""
    if data.size < 8:
        data = np.concatenate([data, np.zeros(8, np.uint8)])
    padded = spans[: count + -count % WIDTH]
    padded[count:] = 0
    _hash_spans(tag, data, padded, padded)
    return spans[:count]


def hash_ranges(tag: int, data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The hash of each data[start:end]. `data` is under 4 GiB."""
    spans = empty_spans(starts.size)
    halves = spans[: starts.size].view(np.uint32)
    halves[0::2], halves[1::2] = starts, ends
    return hash_in_place(tag, data, spans, starts.size)


def hash_rows(tag: int, values: np.ndarray) -> np.ndarray:
    """The hash of each row's bytes, for a vector or a matrix of numbers."""
    width = values.itemsize * (values.shape[1] if values.ndim == 2 else 1)
    data = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
    offsets = np.arange(0, data.size + 1, width, dtype=np.uint32)
    return hash_ranges(tag, data, offsets[:-1], offsets[1:])
