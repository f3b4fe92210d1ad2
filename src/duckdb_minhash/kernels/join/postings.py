"""Where a row looks for its matches: the sources of candidates, as lists in one array.

A list is a header, then its rows in ascending order, then, unless it is short, their limits:

    count, size, remaining, row, row, ..., limit, limit, ...

No row of the list is smaller than `size`, or can share more than `remaining` elements with a row
that meets it here first. A limit has those two numbers for one row. The lists of one key follow
each other, and a count of 0 ends them.
"""

from typing import Any, NamedTuple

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
from ..lanes import HALVES, lanes_at_least, load, minimum
from ..mixing import mix
from .prefixes import Entries

HEADER = 3
SHORT = 8  # rows
LARGE_BUCKET = 128  # rows. Those of a larger bucket are a crowd, and meet by their elements

_SLICE = 1 << 14  # entries that are grouped together, in a cache's worth of memory
_ANY = 2**31 - 1
_ALIKE = 32  # rows of one size and remainder that get a list of their own, to be passed as one
_MOST = 0xFFFF  # in half a limit; it stands for any larger number too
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


@helper
def length(count: int) -> int:
    """Of a list of `count` rows."""
    return HEADER + count + count * (count > SHORT)


@helper
def _open(lists: Ints, at: int, count: int, size: int, remaining: int) -> int:
    """Write a header, and return where its list ends."""
    lists[at], lists[at + 1], lists[at + 2] = count, size, remaining
    return at + length(count)


@helper
def _limit(size: int, remaining: int) -> int:
    return min(size, _MOST) << 16 | min(remaining, _MOST)


@helper
def within_reach(lists: Ints, at: int, size: int, remaining: int, slack: float) -> Any:
    """A bit for each of the limits from `at` on whose row may be near enough to such a row.

    `slack` is the share of the two sizes' sum that can be in only one of the rows.
    """
    limits, share = load(lists, at), Signed((1 - slack) * (1 << 14))
    shared = minimum(limits & _MOST, min(remaining, _MOST))
    return lanes_at_least(shared << 15, ((limits >> 16) + min(size, _MOST)) * share)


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
def _room(offsets: IndexIn) -> int:
    room = 0
    for bucket in range(offsets.size - 1):
        room += length(offsets[bucket + 1] - offsets[bucket]) + 1
    return room


@kernel
def _post_buckets(
    rows: IntsIn,
    offsets: IndexIn,
    numbers: IntsIn,
    crowded: BytesIn,
    sizes: IndexIn,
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
            for i in range(members.size):
                row = numbers[U(members[i])]
                lists[at + HEADER + i], visits[U(row)] = row, at * (i > 0)
                if members.size > SHORT:
                    lists[at + HEADER + members.size + i] = _limit(sizes[U(row)], sizes[U(row)])
            at = _open(lists, at, members.size, 1, _ANY) + 1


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


@helper
def _kind(kinds: Ints, offers: IntMatrix, sizes: IndexIn, i: int) -> int:
    """The first offer with the token, size and remainder of offer i."""
    token, size, left = offers[i, _TOKEN], sizes[U(offers[i, _OWNER])], offers[i, _REMAINING]
    slot = mix(U(token) ^ U(size << 40 ^ Signed(left) << 20)) & U(kinds.size - 1)
    while kinds[slot] >= 0:
        first = Signed(kinds[slot])
        if (
            offers[first, _TOKEN] == token
            and offers[first, _REMAINING] == left
            and sizes[U(offers[first, _OWNER])] == size
        ):
            return first
        slot = (slot + U(1)) & U(kinds.size - 1)
    kinds[slot] = i
    return i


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
    """Offers of one token, size and remainder are a kind. Each goes by its first offer."""
    tokens, kinds = tables[0], tables[1]
    kind_of, counts, following = scratch[0], scratch[1], scratch[2]
    list_of, places, beginnings = scratch[3], scratch[4], scratch[5]
    count = 0
    while count < offers.shape[0] and offers[count, _OWNER] < sides.targets:
        i, count = count, count + 1
        first = kind_of[i] = _kind(kinds, offers, sizes, i)
        if first == i:
            counts[i], following[i] = 0, -1
            place = _token_slot(tokens, offers, offers[i, _TOKEN])
            if tokens[place] < 0:
                tokens[place] = i
            else:
                following[i], following[tokens[place]] = following[tokens[place]], i
        counts[first] += 1
    for first in tokens:
        if first < 0:
            continue
        beginnings[first], mixed, few, kind = at, -1, 0, first
        while kind >= 0:
            if counts[kind] < _ALIKE:
                mixed, few = kind if mixed < 0 else mixed, few + counts[kind]
                list_of[kind] = mixed
            else:
                size, remaining = sizes[U(offers[kind, _OWNER])], offers[kind, _REMAINING]
                list_of[kind], places[kind] = kind, at
                at = _open(lists, at, counts[kind], size, remaining)
            counts[kind], kind = 0, following[kind]
        if few:
            places[mixed], at = at, _open(lists, at, few, 1, _ANY)
        at += 1
    for i in range(count):
        own, row = list_of[kind_of[i]], offers[i, _OWNER]
        to = places[own] + HEADER + counts[own]
        lists[to], counts[own] = row, counts[own] + 1
        if lists[places[own]] > SHORT:
            lists[to + lists[places[own]]] = _limit(sizes[U(row)], offers[i, _REMAINING])
    for i in range(asks.shape[0]):
        first = tokens[_token_slot(tokens, offers, asks[i, _TOKEN])]
        if first >= 0 and offers[first, _OWNER] < asks[i, _OWNER]:
            visits[asks[i, _PLACE]] = beginnings[first]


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
    lengths = [_room(band.offsets) for band in bands]
    places = 1 + ragged.offsets_of(np.array(lengths + [(HEADER + 2) * len(x) for x in offered]))
    if places[-1] > _ANY:
        raise MinhashError(f"one part's lists can hold {_ANY} numbers, got {places[-1]}")
    owners = np.concatenate([np.empty(0, np.int32), *(x.owners for x in asks)])
    found = Postings(
        np.zeros(places[-1] + HALVES, np.int32),
        np.zeros((len(bands), sizes.size), np.int32),
        ragged.offsets_of(np.bincount(owners, minlength=sizes.size)),
        np.zeros(owners.size, np.int32),
        np.concatenate([np.empty(0, np.int32), *(x.remaining for x in asks)]),
    )

    def write(i: int) -> None:
        at, piece = (places[i], found.lists), i - len(bands)
        if piece < 0:
            _post_buckets(*bands[i], numbers, crowded, sizes, *at, found.by_band[i])
        elif count := len(offered[piece]):
            tables = np.full((2, 2 << count.bit_length()), -1, np.int32)
            scratch = tables, np.empty((6, count), np.int32)
            _post_elements(
                offered[piece], asked[piece], sizes, sides, *scratch, *at, found.by_element
            )

    parallel.run(write, range(places.size - 1), threads)
    return found
