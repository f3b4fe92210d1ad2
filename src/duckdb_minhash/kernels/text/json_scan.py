"""Finding the values in valid JSON text, one level of nesting at a time."""

from typing import NamedTuple

import numpy as np

from ..jit import Bytes, BytesIn, Index, IndexIn, Signed, U, helper, kernel
from ..ragged import offsets_of

NULL, BOOLEAN, STRING, ESCAPED_STRING, INTEGER, LONG_INTEGER, NUMBER, ARRAY, OBJECT = range(9)

_QUOTE, _BACKSLASH, _COMMA, _COLON, _MINUS, _ZERO, _SPACE = b'"\\,:-0 '
_OPEN_ARRAY, _CLOSE_ARRAY, _OPEN_OBJECT, _CLOSE_OBJECT = b"[]{}"
_T, _F, _N, _U = b"tfnu"


class Values(NamedTuple):
    """JSON values: where each is, without surrounding space, its kind, and an integer's value."""

    starts: np.ndarray
    ends: np.ndarray
    kinds: np.ndarray
    integers: np.ndarray


@helper
def _number(data: BytesIn, start: int, end: int) -> tuple[int, int]:
    negative = data[start] == _MINUS
    value = U(0)
    for at in range(start + negative, end):
        digit = U(data[at]) - U(_ZERO)
        if digit > U(9):
            return NUMBER, 0
        value = value * U(10) + digit
    if end - start - negative > 19 or value > U(2**63 - 1) + U(negative):
        return LONG_INTEGER, 0
    return INTEGER, Signed(U(0) - value if negative else value)


@kernel
def _classify(data: BytesIn, starts: Index, ends: Index, kinds: Bytes, integers: Index) -> None:
    for i in range(starts.size):
        start, end = starts[i], ends[i]
        while start < end and data[start] <= _SPACE:
            start += 1
        while start < end and data[end - 1] <= _SPACE:
            end -= 1
        first = data[start] if start < end else _N
        kind, value = NULL, 0
        if first == _QUOTE and end - start > 1:
            kind = STRING
            for at in range(start, end):
                kind = ESCAPED_STRING if data[U(at)] == _BACKSLASH else kind
        elif first in (_OPEN_ARRAY, _OPEN_OBJECT):
            kind = ARRAY if first == _OPEN_ARRAY else OBJECT
        elif first in (_T, _F):
            kind, value = BOOLEAN, Signed(first == _T)
        elif first != _N or (end - start == 3 and data[start + 1] != _U):  # nan is a number
            kind, value = _number(data, start, end)
        starts[i], ends[i], kinds[i], integers[i] = start, end, kind, value


def classify(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Values:
    """The value in each range; an empty range is null."""
    count = starts.size
    values = Values(
        starts.copy(), ends.copy(), np.empty(count, np.uint8), np.empty(count, np.int64)
    )
    _classify(data, *values)
    return values


@kernel
def _split(
    data: BytesIn, starts: IndexIn, ends: IndexIn, begins: Index, stops: Index, counts: Index
) -> int:
    n = 0
    for i in range(starts.size):
        before, depth, blank = n, 0, True
        at, last = starts[i] + 1, ends[i] - 1
        begin = at
        while at <= last:
            byte = data[U(at)]
            if at == last or (depth == 0 and byte in (_COMMA, _COLON)):
                if not blank:  # an empty container, or a trailing comma
                    begins[n], stops[n] = begin, at
                    n += 1
                begin, blank = at + 1, True
            elif byte > _SPACE:
                blank = False
                if byte == _QUOTE:
                    at += 1
                    while at < last and data[U(at)] != _QUOTE:
                        at += 2 if data[U(at)] == _BACKSLASH else 1
                elif byte | 32 == _OPEN_OBJECT:  # bit 5 is all that tells [ from {
                    depth += 1
                elif byte | 32 == _CLOSE_OBJECT:
                    depth -= 1
            at += 1
        counts[i] = n - before
    return n


def children(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[Values, np.ndarray]:
    """The members of arrays, or the keys and values of objects in turn, with their offsets."""
    capacity = int((ends - starts).sum()) // 2
    begins, stops = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    counts = np.empty(starts.size, np.int64)
    n = _split(data, starts, ends, begins, stops, counts)
    return classify(data, begins[:n], stops[:n]), offsets_of(counts)
