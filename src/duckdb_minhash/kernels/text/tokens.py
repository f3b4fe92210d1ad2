"""Text to spans: the tokenizers, and windows of tokens.

Rows lie end to end in a UTF-8 byte array, divided by `offsets`. `firsts[row]` is the number of a
row's first span. Spans are written as halves: a start, then an end.
"""

from typing import NamedTuple

import numpy as np

from ..hashing import STRING_TAG, empty_spans, hash_in_place
from ..jit import Bytes, BytesIn, Halves, Index, IndexIn, Signed, U, helper, kernel
from ..lanes import BLOCK, copy_16, count_ones, trailing_zeros
from ..ragged import offsets_of, positions
from ..sets import Sets, divided
from . import forms, typed, unicode
from .unicode import MARK
from .utf8 import between, decode, mark_bytes, usual_letters, whole_block, word_bytes


class Spans(NamedTuple):
    data: np.ndarray
    spans: np.ndarray  # from `empty_spans`
    firsts: np.ndarray

    @property
    def bounds(self) -> np.ndarray:
        """A matrix of each span's start and end."""
        return self.spans[: self.firsts[-1]].view(np.uint32).reshape(-1, 2).astype(np.int64)


@helper
def _split_runs(
    data: BytesIn, start: int, end: int, classes: BytesIn, halves: Halves, n: int
) -> int:
    """Append a row's words, from a mask of each block's word bytes; -1 if it needs windows."""
    carry, spill = U(0), U(0)
    for at in range(start, end, BLOCK):
        word, spill = word_bytes(data, at, end) | spill, U(0)
        leads = between(data, at, end, 192, 255)
        if leads and classes.size:
            letters = usual_letters(data, at, end)[0]
            word, leads = word | letters, leads & ~letters
        while leads and classes.size:
            bit = trailing_zeros(leads)
            leads &= leads - U(1)
            point, following = decode(data, at + bit, end)
            if classes[U(point)] > 1:
                return -1
            word, spill = mark_bytes(word, spill, bit, following - at - bit, classes[U(point)])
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


@helper
def _only_marks(data: BytesIn, at: int, end: int, classes: BytesIn, traits: BytesIn) -> bool:
    while at < end:
        point, at = decode(data, at, end)
        if classes[U(point)] and not traits[U(point)] & MARK:
            return False
    return True


@kernel
def _words(
    data: BytesIn,
    offsets: IndexIn,
    classes: BytesIn,
    traits: BytesIn,
    halves: Halves,
    firsts: Index,
) -> None:
    """With no `classes`, this is the 'ascii' tokenizer."""
    n = 0
    for row in range(offsets.size - 1):
        firsts[row] = n >> 1
        start, end = offsets[row], offsets[row + 1]
        after = _split_runs(data, start, end, classes, halves, n)
        after = after if after >= 0 else _split_windows(data, start, end, classes, halves, n)
        # The marks that turn a symbol into an emoji are no word, or all such texts would be equal.
        if after > n and classes.size and data[halves[U(n)]] >= 0xCC:
            after = n if _only_marks(data, start, end, classes, traits) else after
        n = after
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


_NO_TABLE = np.empty(0, np.uint8)


def split(data: np.ndarray, offsets: np.ndarray, tokenizer: str) -> Spans:
    """Every token of every row, in order. For 'text' they lie in the cleaned text."""
    if tokenizer == "text":
        data, offsets = forms.cleaned(data, offsets)
    size, data = data.size, whole_block(data)
    firsts = np.empty(offsets.size, np.int64)
    # Words take two bytes each at least, counting what separates them, or come one to a row.
    spans = empty_spans(size if tokenizer == "chars" else size // 2 + offsets.size)
    halves = spans.view(np.uint32)
    if tokenizer == "chars":
        _chars(data, offsets, halves, firsts)
    elif tokenizer == "text":
        typed.split(data, offsets, unicode.classes(), halves, firsts)
    elif tokenizer == "words":
        _words(data, offsets, unicode.classes(), unicode.traits(), halves, firsts)
    else:
        _words(data, offsets, _NO_TABLE, _NO_TABLE, halves, firsts)
    return Spans(data, spans, firsts)


def _past_the_ends(tokens: Spans, ngram: int) -> Spans:
    """The windows of 'text', each as the tokens that it has."""
    counts = np.diff(tokens.firsts)
    counts += (ngram - 1) * (counts > 0)
    firsts, stops = (np.repeat(x, counts) for x in (tokens.firsts[:-1], tokens.firsts[1:]))
    last, bounds = positions(tokens.firsts[:-1], tokens.firsts[:-1] + counts), tokens.bounds
    spans = empty_spans(last.size)
    halves = spans[: last.size].view(np.uint32)
    halves[0::2] = bounds[np.maximum(last - ngram + 1, firsts), 0]
    halves[1::2] = bounds[np.minimum(last, stops - 1), 1]
    return Spans(tokens.data, spans, offsets_of(counts))


def tokenize(data: np.ndarray, offsets: np.ndarray, tokenizer: str, ngram: int) -> Spans:
    """Every token or window of every row, in order. `data` is at most 1 GiB."""
    data, spans, firsts = split(data, offsets, tokenizer)
    if ngram > 1:
        halves = spans.view(np.uint32)
        if tokenizer != "chars":
            count = int(firsts[-1])
            joined = np.empty(3 * data.size + count + 16, np.uint8)  # a byte is in 3 tokens at most
            data = joined[: _join(data, halves[: 2 * count], joined)]
        if tokenizer == "text":
            return _past_the_ends(Spans(data, spans, firsts), ngram)
        _windows(ngram, halves, firsts)
    return Spans(data, spans, firsts)


def hash_tokens(data: np.ndarray, offsets: np.ndarray, tokenizer: str, ngram: int) -> Sets:
    """The hashes of each row's elements, in order. Only 'text' gives no repeats."""
    data, spans, firsts = tokenize(data, offsets, tokenizer, 1 if tokenizer == "text" else ngram)
    hashes = hash_in_place(STRING_TAG, data, spans, firsts.item(-1))
    return typed.windows(hashes, firsts, ngram) if tokenizer == "text" else divided(hashes, firsts)
