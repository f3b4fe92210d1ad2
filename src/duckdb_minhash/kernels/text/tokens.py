"""Text to spans: the three tokenizers, and windows of tokens.

Rows lie end to end in a UTF-8 byte array, divided by `offsets`. `firsts[row]` is the number of a
row's first span. Spans are written as halves: a start, then an end.
"""

from typing import NamedTuple

import numpy as np

from ..hashing import empty_spans
from ..jit import Bytes, BytesIn, Halves, Index, IndexIn, Signed, U, helper, kernel
from ..lanes import BLOCK, bytes_between, copy_16, count_ones, trailing_zeros
from . import unicode

TOKENIZERS = ("ascii", "words", "chars")


class Spans(NamedTuple):
    data: np.ndarray
    spans: np.ndarray  # from `empty_spans`
    firsts: np.ndarray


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
def _split_runs(
    data: BytesIn, start: int, end: int, classes: BytesIn, halves: Halves, n: int
) -> int:
    """Append a row's words, from a mask of each block's word bytes; -1 if it needs windows."""
    carry, spill = U(0), U(0)
    for at in range(start, end, BLOCK):
        safe = min(at, data.size - BLOCK)
        word = bytes_between(data, safe, 65, 90) | bytes_between(data, safe, 97, 122)
        word |= bytes_between(data, safe, 48, 57) | bytes_between(data, safe, 95, 95)
        inside = ~U(0) >> U(max(BLOCK - (end - at), 0))
        word, spill = (word >> U(at - safe)) & inside | spill, U(0)
        leads = (bytes_between(data, safe, 192, 255) >> U(at - safe)) & inside
        while leads and classes.size:
            bit = trailing_zeros(leads)
            leads &= leads - U(1)
            point, following = decode(data, at + bit, end)
            if classes[U(point)] > 1:
                return -1
            own = (U(classes[U(point)]) << U(following - at - bit)) - U(classes[U(point)])
            word, spill = word | own << U(bit), own >> U(1) >> U(63 - bit)
        edges = word ^ ((word << U(1)) | carry)
        carry = word >> U(63)
        stop = n + count_ones(edges)
        while n < stop:  # writing eight at a time, even too many, saves mispredicted branches
            for i in range(8):
                halves[U(n + i)] = at + trailing_zeros(edges)
                edges &= edges - U(1)
            n += 8
        n = stop
    halves[U(n)] = end
    return n + (n & 1)


@helper
def _split_windows(
    data: BytesIn, at: int, end: int, classes: BytesIn, halves: Halves, n: int
) -> int:
    """Append a row's tokens. A class above 1 is the window of a script without spaces."""
    run, length, start, last, before_last = 0, 0, at, at, at
    while at < end:
        point, following = decode(data, at, end)
        kind = Signed(classes[U(point)])
        changed = kind != run
        # A finished run is a token unless it gave windows. Spans are written either way and kept
        # by advancing n, since a branch here would be mispredicted at every word.
        halves[U(n)], halves[U(n + 1)] = start, at
        n += 2 * (changed & ((run == 1) | (length < run)))
        start = at if changed else start
        length = 1 if changed else length + 1
        run = kind
        if kind > 1 and length >= kind:
            halves[U(n)], halves[U(n + 1)] = last if kind == 2 else before_last, following
            n += 2
        before_last, last, at = last, at, following
    halves[U(n)], halves[U(n + 1)] = start, end
    return n + 2 * ((run == 1) | (length < run))


@kernel
def _words(
    data: BytesIn, offsets: IndexIn, classes: BytesIn, halves: Halves, firsts: Index
) -> None:
    """With no `classes`, this is the 'ascii' tokenizer."""
    n = 0
    for row in range(offsets.size - 1):
        firsts[row] = n >> 1
        start, end = offsets[row], offsets[row + 1]
        after = _split_runs(data, start, end, classes, halves, n)
        n = after if after >= 0 else _split_windows(data, start, end, classes, halves, n)
    firsts[-1] = n >> 1


@kernel
def _chars(data: BytesIn, offsets: IndexIn, halves: Halves, firsts: Index) -> None:
    n = 0
    for row in range(offsets.size - 1):
        firsts[row] = n >> 1
        at, end = offsets[row], offsets[row + 1]
        while at < end:
            halves[U(n)] = at
            at = decode(data, at, end)[1]
            halves[U(n + 1)] = at
            n += 2
    firsts[-1] = n >> 1


@kernel
def _join(data: BytesIn, halves: Halves, joined: Bytes) -> int:
    """Lay the tokens out with one space after each, so that a window of them is one span."""
    to = 0
    for n in range(0, halves.size, 2):
        start = Signed(halves[U(n)])
        length = halves[U(n + 1)] - start
        if start + length + 16 <= data.size:
            for i in range(0, length, 16):
                copy_16(joined, to + i, data, start + i)
        else:
            for i in range(length):
                joined[to + i] = data[start + i]
        halves[U(n)], halves[U(n + 1)] = to, to + length
        joined[U(to + length)] = 32
        to += length + 1
    return to


@kernel
def _windows(ngram: int, halves: Halves, firsts: Index) -> None:
    n, first = 0, 0
    for row in range(firsts.size - 1):
        stop = firsts[row + 1]
        width = min(ngram, stop - first)
        if width:
            for token in range(first, stop - width + 1):
                halves[U(2 * n)] = halves[U(2 * token)]
                halves[U(2 * n + 1)] = halves[U(2 * (token + width) - 1)]
                n += 1
        first = stop
        firsts[row + 1] = n


_NO_CLASSES = np.empty(0, np.uint8)


def tokenize(data: np.ndarray, offsets: np.ndarray, tokenizer: str, ngram: int) -> Spans:
    """Every token or window of every row, in order. `data` is at most 1 GiB."""
    size = data.size
    if size < BLOCK:
        short, data = data, np.zeros(BLOCK, np.uint8)
        data[:size] = short
    firsts = np.empty(offsets.size, np.int64)
    # Words take two bytes each at least, counting what separates them, or come one to a row.
    spans = empty_spans(size if tokenizer == "chars" else size // 2 + offsets.size)
    halves = spans.view(np.uint32)
    if tokenizer == "chars":
        _chars(data, offsets, halves, firsts)
    else:
        classes = unicode.classes() if tokenizer == "words" else _NO_CLASSES
        _words(data, offsets, classes, halves, firsts)
    if ngram > 1:
        if tokenizer != "chars":
            count = int(firsts[-1])
            joined = np.empty(3 * size + count + 16, np.uint8)  # a byte is in three tokens at most
            data = joined[: _join(data, halves[: 2 * count], joined)]
        _windows(ngram, halves, firsts)
    return Spans(data, spans, firsts)
