"""Where a row looks for its matches: the sources of candidates, as lists in one array.

A list is a header, then its rows in ascending order:

    count, size, remaining, row, row, ...

No row of the list is smaller than `size`, or can share more than `remaining` elements with a row
that meets it here first. The lists of one key follow each other, and a count of 0 ends them.
"""

from typing import NamedTuple

import numpy as np

from ...errors import MinhashError
from .. import parallel, ragged
from ..buckets import Buckets, Sides
from ..jit import (
    Bytes,
    BytesIn,
    Index,
    IndexIn,
    IntMatrix,
    Ints,
    IntsIn,
    Signed,
    U,
    WordsIn,
    helper,
    kernel,
)
from ..mixing import mix
from .prefixes import Entries

HEADER = 3
LARGE_BUCKET = 128  # rows. Those of a larger bucket are a crowd, and meet by their elements

_SLICE = 1 << 14  # entries that are grouped together, in a cache's worth of memory
_ANY = 2**31 - 1
_TOKEN, _OWNER, _REMAINING, _PLACE = range(4)  # of a dealt entry


class Postings(NamedTuple):
    """Places in `lists`, where 0 holds no list.

    Row r visits by_band[:, r], then by_element[i] with remaining[i] of its own elements, for i in
    offsets[r : r + 2].
    """

    lists: Ints
    by_band: IntMatrix
    offsets: Index
    by_element: Ints
    remaining: Ints


@kernel
def survey(rows: IntsIn, offsets: IndexIn, large: int, linked: Bytes, crowded: Bytes) -> None:
    """Mark the rows of all buckets, and those of the large ones."""
    for bucket in range(offsets.size - 1):
        start, end = offsets[bucket], offsets[bucket + 1]
        for i in range(start, end):
            if not linked[U(rows[i])]:  # a store would take the line from the other threads
                linked[U(rows[i])] = 1
            if end - start > large and not crowded[U(rows[i])]:
                crowded[U(rows[i])] = 1


@kernel
def _post_buckets(
    rows: IntsIn,
    offsets: IndexIn,
    numbers: IntsIn,
    crowded: BytesIn,
    at: int,
    lists: Ints,
    visits: Ints,
) -> None:
    """A bucket whose rows are all in the crowd needs no list, and so no large one does."""
    for bucket in range(offsets.size - 1):
        members, in_crowd = rows[offsets[bucket] : offsets[bucket + 1]], 0
        while in_crowd < members.size and crowded[U(members[in_crowd])]:
            in_crowd += 1
        if in_crowd < members.size:
            lists[at], lists[at + 1], lists[at + 2] = members.size, 1, _ANY
            for i in range(members.size):
                row = numbers[U(members[i])]
                lists[at + HEADER + i], visits[U(row)] = row, at * (i > 0)
            at += HEADER + members.size + 1


@helper
def _slice_of(token: int, slices: int) -> int:
    return (token >> U(32)) & U(slices - 1)


@kernel
def _tally(tokens: WordsIn, counts: Index) -> None:
    for token in tokens:
        counts[_slice_of(token, counts.size)] += 1


@kernel
def _deal(entries: Entries, first: int, cursors: Index, out: IntMatrix) -> None:
    for i in range(entries.tokens.size):
        chosen = _slice_of(entries.tokens[i], cursors.size)
        to = U(cursors[chosen])
        cursors[chosen] += 1
        out[to, _TOKEN], out[to, _OWNER] = entries.tokens[i], entries.owners[i]
        out[to, _REMAINING], out[to, _PLACE] = entries.remaining[i], first + i


def _dealt(pieces: list[Entries], slices: int, threads: int) -> list[np.ndarray]:
    """The entries by slice of their tokens, each slice in the order of the rows."""
    counts = np.zeros((len(pieces), slices), np.int64)
    parallel.run(lambda i: _tally(pieces[i].tokens, counts[i]), range(len(pieces)), threads)
    starts, firsts = ragged.offsets_of(counts.T.ravel()), ragged.offsets_of(counts.sum(axis=1))
    cursors, out = starts[:-1].reshape(slices, -1).T.copy(), np.empty((starts[-1], 4), np.int32)
    parallel.run(
        lambda i: _deal(pieces[i], firsts[i], cursors[i], out), range(len(pieces)), threads
    )
    return np.split(out, starts[:: len(pieces)][1:-1])


@helper
def _token_slot(table: Ints, offers: IntMatrix, token: int) -> int:
    """Where the token's first offer is, or would go."""
    slot = token & (table.size - 1)
    while table[U(slot)] >= 0 and offers[U(table[U(slot)]), _TOKEN] != token:
        slot = (slot + 1) & (table.size - 1)
    return slot


@kernel
def _post_elements(
    offers: IntMatrix,
    asks: IntMatrix,
    sizes: IndexIn,
    sides: Sides,
    tables: IntMatrix,
    scratch: IntMatrix,
    at: int,
    lists: Ints,
    visits: Ints,
) -> None:
    """A list goes by its first offer, and a token by its first list."""
    tokens, kinds = tables[0], tables[1]
    list_of, counts, following, places = scratch[0], scratch[1], scratch[2], scratch[3]
    count = 0
    while count < offers.shape[0] and offers[count, _OWNER] < sides.targets:
        i, count = count, count + 1
        token, size, left = offers[i, _TOKEN], sizes[U(offers[i, _OWNER])], offers[i, _REMAINING]
        slot = mix(U(token) ^ U(size << 40 ^ Signed(left) << 20)) & U(kinds.size - 1)
        while True:
            first = Signed(kinds[slot])
            if first < 0 or (
                offers[first, _TOKEN] == token
                and offers[first, _REMAINING] == left
                and sizes[U(offers[first, _OWNER])] == size
            ):
                break
            slot = (slot + U(1)) & U(kinds.size - 1)
        if first < 0:
            first = kinds[slot] = i
            counts[i], following[i] = 0, -1
            place = _token_slot(tokens, offers, token)
            if tokens[place] < 0:
                tokens[place] = i
            else:
                following[i], following[tokens[place]] = following[tokens[place]], i
        list_of[i] = first
        counts[first] += 1
    for first in tokens:
        while first >= 0:
            lists[at], lists[at + 1] = counts[first], sizes[U(offers[first, _OWNER])]
            lists[at + 2], places[first] = offers[first, _REMAINING], at
            at, counts[first], first = at + HEADER + counts[first], 0, following[first]
            lists[at] = 0
            at += first < 0
    for i in range(count):
        lists[places[list_of[i]] + HEADER + counts[list_of[i]]] = offers[i, _OWNER]
        counts[list_of[i]] += 1
    for i in range(asks.shape[0]):
        first = tokens[_token_slot(tokens, offers, asks[i, _TOKEN])]
        if first >= 0 and offers[first, _OWNER] < asks[i, _OWNER]:
            visits[asks[i, _PLACE]] = places[first]


def post(
    bands: list[Buckets],
    numbers: np.ndarray,
    crowded: np.ndarray,
    asks: list[Entries],
    offers: list[Entries],
    sizes: np.ndarray,
    sides: Sides,
    threads: int,
) -> Postings:
    """Lists in which each row meets every earlier one that could match it.

    `numbers` turns the rows of the buckets into those of the entries, and of the result.
    """
    slices = 1 << min((sum(x.tokens.size for x in offers) // _SLICE).bit_length(), 12)
    offered = _dealt(offers, slices, threads) if offers else []
    asked = offered if asks is offers else _dealt(asks, slices, threads)
    lengths = [band.rows.size + (HEADER + 1) * (band.offsets.size - 1) for band in bands]
    places = 1 + ragged.offsets_of(np.array(lengths + [(HEADER + 2) * len(x) for x in offered]))
    if places[-1] > _ANY:
        raise MinhashError(f"one part's lists can hold {_ANY} numbers, got {places[-1]}")
    owners = np.concatenate([np.empty(0, np.int32), *(x.owners for x in asks)])
    found = Postings(
        np.zeros(places[-1], np.int32),
        np.zeros((len(bands), sizes.size), np.int32),
        ragged.offsets_of(np.bincount(owners, minlength=sizes.size)),
        np.zeros(owners.size, np.int32),
        np.concatenate([np.empty(0, np.int32), *(x.remaining for x in asks)]),
    )

    def write(i: int) -> None:
        at, piece = (places[i], found.lists), i - len(bands)
        if piece < 0:
            _post_buckets(*bands[i], numbers, crowded, *at, found.by_band[i])
        elif count := len(offered[piece]):
            tables = np.full((2, 2 << count.bit_length()), -1, np.int32)
            scratch = tables, np.empty((4, count), np.int32)
            _post_elements(
                offered[piece], asked[piece], sizes, sides, *scratch, *at, found.by_element
            )

    parallel.run(write, range(places.size - 1), threads)
    return found
