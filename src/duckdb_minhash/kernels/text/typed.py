"""The 'text' tokenizer: words with the symbols that touch them, and windows that count repeats."""

from typing import Any

import numpy as np

from ..jit import BytesIn, Halves, Index, IndexIn, Signed, U, Words, WordsIn, helper, kernel
from ..lanes import BLOCK, WIDTH, count_ones, load, splat, store, trailing_zeros
from ..mixing import GOLDEN, mix
from ..sets import Sets, clear, divided, find, table_mask, table_room
from .utf8 import (
    between,
    blank_bytes,
    decode,
    is_white_space,
    mark_bytes,
    usual_letters,
    word_bytes,
)

_REPEAT = U(0x6D696E6861736803)
MAX_NGRAM = 64
_MARGIN = MAX_NGRAM + WIDTH  # room for the longest window, and for lanes that reach past it


@helper
def _write_bits(halves: Halves, n: int, at: int, bits: Any) -> int:
    """Eight at a time, even too many, which saves mispredicted branches."""
    stop = n + 2 * count_ones(bits)
    while n < stop:
        for i in range(8):
            halves[U(n + 2 * i)] = at + trailing_zeros(bits)
            bits &= bits - U(1)
        n += 16
    return stop


@kernel
def split(data: BytesIn, offsets: IndexIn, classes: BytesIn, halves: Halves, firsts: Index) -> None:
    """A token begins after white space, and at each further word before the next white space."""
    n = 0
    for row in range(offsets.size - 1):
        firsts[row] = n >> 1
        end, closing = offsets[row + 1], n + 1
        was_word = was_filled = was_leading = more_word = more_single = more_blank = U(0)
        for at in range(offsets[row], end, BLOCK):
            word, blank = word_bytes(data, at, end), blank_bytes(data, at, end)
            word, single, blank = word | more_word, more_single, blank | more_blank
            more_word = more_single = more_blank = U(0)
            leads = rest = between(data, at, end, 192, 255)
            if leads:
                letters, han = usual_letters(data, at, end)
                word, single, rest = word | letters, single | han, leads & ~(letters | han)
            while rest:
                bit = trailing_zeros(rest)
                rest &= rest - U(1)
                point, following = decode(data, at + bit, end)
                kind, length = classes[U(point)], following - at - bit
                word, more_word = mark_bytes(word, more_word, bit, length, kind == 1)
                single, more_single = mark_bytes(single, more_single, bit, length, kind > 1)
                if kind == 0 and is_white_space(point):
                    blank, more_blank = mark_bytes(blank, more_blank, bit, length, True)
            filled = between(data, at, end, 0, 255) & ~blank
            after_filled = filled << U(1) | was_filled
            openings, symbols = filled & ~after_filled, filled & ~(word | single)
            # Adding a bit to a run of leading symbols carries it to the word that they belong to.
            carried = symbols + (openings & symbols | was_leading)
            words = word & ~(word << U(1) | was_word) | single & leads
            further = words & after_filled & ~(carried & ~symbols)
            n = _write_bits(halves, n, at, openings | further)
            closing = _write_bits(halves, closing, at, further | after_filled & ~filled)
            was_word, was_filled, was_leading = word >> U(63), filled >> U(63), U(carried < symbols)
        halves[U(closing)] = end
    firsts[-1] = n >> 1


@helper
def _combine(tokens: WordsIn, firsts: IndexIn, ngram: int, out: Words, offsets: Index) -> None:
    """They begin at out[_MARGIN]. With zeros between the rows, one pass serves them all."""
    n, offsets[0] = _MARGIN, 0
    for row in range(firsts.size - 1):
        first, size = firsts[row], firsts[row + 1] - firsts[row]
        if first + size + WIDTH <= tokens.size:
            for i in range(0, size, WIDTH):
                store(out, n + i, load(tokens, first + i))
        else:
            for i in range(size):
                out[U(n + i)] = tokens[U(first + i)]
        for i in range(size, size + ngram - 1, WIDTH):
            store(out, n + i, splat(0))
        n += (size + ngram - 1) * (size > 0)
        offsets[row + 1] = n - _MARGIN
    for at in range(n - 1 - (n - 1) % WIDTH, _MARGIN - 1, -WIDTH):
        window, factor = load(out, at), GOLDEN
        for back in range(1, ngram):
            window, factor = window + load(out, at - back) * factor, factor * GOLDEN
        store(out, at, window)


@helper
def _count_repeats(offsets: IndexIn, room: Halves, repeats: Halves, windows: Words) -> None:
    """Make each window that has occurred in its row another value."""
    table = room[: clear(room, offsets[:-1], offsets[1:])]
    for row in range(offsets.size - 1):
        start, end = offsets[row], offsets[row + 1]
        mask = table_mask(table, end - start)
        for i in range(start, end):
            slot = windows[U(i)] & mask
            repeats[U(i - start)] = 0
            if U(Signed(table[slot]) - start) < U(i - start):  # seldom, so a branch is cheapest
                slot, repeated = find(table, mask, windows, start, i, windows[U(i)])
                if repeated:
                    repeats[table[slot] - start] += 1
                    windows[U(i)] += repeats[table[slot] - start] * _REPEAT
                    continue
            table[slot] = i


@kernel
def _windows(
    tokens: WordsIn,
    firsts: IndexIn,
    ngram: int,
    room: Halves,
    repeats: Halves,
    out: Words,
    offsets: Index,
) -> None:
    _combine(tokens, firsts, ngram, out, offsets)
    _count_repeats(offsets, room, repeats, out[_MARGIN:])
    for at in range(_MARGIN, _MARGIN + offsets[-1], WIDTH):
        store(out, at, mix(load(out, at)))


def windows(tokens: np.ndarray, firsts: np.ndarray, ngram: int) -> Sets:
    """Each row's elements, from its tokens' hashes. They are in the text's order, and distinct."""
    largest = tokens.size + ngram
    out = np.empty(tokens.size + min(firsts.size, tokens.size) * (ngram - 1) + 2 * _MARGIN, U)
    out[:_MARGIN], offsets = 0, np.empty(firsts.size, np.int64)
    _windows(tokens, firsts, ngram, table_room(largest), np.empty(largest, np.uint32), out, offsets)
    return divided(out[_MARGIN : _MARGIN + offsets[-1]], offsets)
