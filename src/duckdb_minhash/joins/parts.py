"""Searching distinct sets on one machine, in parts if they do not fit in memory together.

A large table is cut into blocks of consecutive sets. A part is one block, or two, so every pair of
sets is in exactly one part, and a block's earlier ones are done before it. A pass over the keys
first finds where each set has company, and a part takes only the sets that have some there.
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..kernels import buckets, parallel, ragged
from ..kernels.buckets import Buckets, Sides
from ..kernels.join import probe
from ..kernels.join.rule import Rule
from ..kernels.join.search import Matches, Part, concatenated, search
from ..kernels.sets import Sets
from . import routing
from .records import Batch, Records
from .spill import Spill, Stored

_STRIPES = 64  # of equal weight, and one bit each: where a set has company
_SLICE = 1 << 21  # keys that are sorted together
_NOTHING = concatenated([])


@dataclass
class Table:
    """Distinct sets in order of precedence: set i is the record chosen[i]."""

    records: Records
    chosen: np.ndarray
    scopes: np.ndarray
    sides: Sides
    rule: Rule
    budget: int  # the bytes of one part
    spill: Spill
    threads: int
    tell: Callable[[float], None]  # hears what share of the search is done

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.records.sizes[self.chosen]

    def take(self, rows: np.ndarray | slice) -> Sets:
        return self.records.take(self.chosen[rows], self.threads)

    def keys(self, rows: np.ndarray | slice) -> np.ndarray:
        return self.records.keys(self.chosen[rows], self.rule.bands, self.threads)

    def part(self, rows: np.ndarray | slice, sides: Sides) -> Part:
        own = self.chosen[rows]
        return Part(
            self.keys(rows),
            self.scopes[rows],
            self.records.is_text[own],
            lambda some: self.records.take(own[some], self.threads),
            sides,
        )

    def weights(self, rows: np.ndarray | slice) -> np.ndarray:
        """As offsets."""
        sizes = self.sizes[rows].astype(np.int64)
        return ragged.offsets_of(np.asarray(routing.weight(sizes, 1, self.rule)))

    def only(self, rows: np.ndarray) -> Table:
        """Some sets, in their order."""
        sides = Sides(*np.searchsorted(rows, self.sides).tolist())
        return replace(self, chosen=self.chosen[rows], scopes=self.scopes[rows], sides=sides)


def shared_buckets(table: Table) -> Iterator[list[Buckets]]:
    """The sets that share a routing key, a few slices of the keys at a time."""
    rule, elements, order = table.rule, int(table.sizes.sum()), None
    if rule.layout is None:
        order = routing.order_of(table.take(slice(None, None, elements // routing.SAMPLE + 1)))
    room = max(min(_SLICE, table.budget // 64), 1)
    slices = routing.key_count(elements, table.chosen.size, rule) // room + 1

    def deal(rows: np.ndarray) -> tuple[Stored, np.ndarray]:
        if order is None:
            keys, owners = routing.by_band(table.keys(rows), table.scopes[rows])
        else:
            keys, owners = routing.keys_of(table.take(rows), table.scopes[rows], rule, order)
        places, offsets = routing.by_slice(keys, slices)
        halves = routing.bucket_keys(keys).view(np.int32)
        entries = np.stack([halves.take(places), rows.take(owners.take(places))], dtype=np.int32)
        return table.spill.keep(entries), offsets

    def find(i: int) -> Buckets:
        pieces = [stored()[:, at[i] : at[i + 1]].copy() for stored, at in dealt]
        keys, rows = np.concatenate(pieces, axis=1)
        return buckets.shared(keys.view(np.uint32), rows, table.sides)

    dealt: list[tuple[Stored, np.ndarray]] = []
    workers = min(parallel.available(table.threads), 8)
    as_stored = ragged.ascending(table.chosen)
    runs = [
        as_stored[x]
        for x in ragged.cut(table.weights(as_stored), table.budget // (2 * workers) + 1)
    ]
    for at in range(0, len(runs), workers):
        dealt += parallel.run(deal, runs[at : at + workers], workers)
        yield []
    for at in range(0, slices, workers):
        yield parallel.run(find, range(slices)[at : at + workers], workers)


def _company(table: Table, stripes: np.ndarray) -> Generator[Matches, None, np.ndarray]:
    """For each set, the bits of the stripes in which another set shares a key with it."""
    mates = np.zeros(stripes.size, np.uint64)
    for found in shared_buckets(table):
        for rows, offsets in found:
            buckets.mark_mates(rows, offsets, stripes, mates)
        yield _NOTHING
    return mates


def _stored_by_block(table: Table, blocks: list[slice]) -> Generator[Matches, None, Table]:
    """Records lie in the order of their arrival, so each part would read a little of them all."""
    records, batches = table.records, []
    columns = records.handles(), records.sizes, records.is_text
    for block in blocks:
        handles, sizes, is_text = (column[table.chosen[block]] for column in columns)
        stored = table.spill.keep(table.take(block).elements), table.spill.keep(table.keys(block))
        batches.append(Batch(handles, sizes, is_text, *stored))
        yield _NOTHING
    return replace(table, records=Records(batches), chosen=np.arange(table.chosen.size))


def _search_divided(table: Table, mode: int, top: int | None) -> Iterator[Matches]:
    weights = table.weights(slice(None))
    stripes = np.uint64(1) << (weights[:-1] // (weights[-1] // _STRIPES + 1)).astype(np.uint64)
    mates = yield from _company(table, stripes)
    linked = np.flatnonzero(mates)
    table, mates, weights = table.only(linked), mates[linked], table.weights(linked)
    size = table.budget if weights[-1] <= table.budget else table.budget // 2 + 1
    blocks = ragged.cut(weights, size)
    bits = [np.bitwise_or.reduce(stripes[linked[block]]) for block in blocks]
    del weights, stripes
    if len(blocks) > 2:
        table = yield from _stored_by_block(table, blocks)

    def facing(block: int, other: int) -> np.ndarray:
        return np.flatnonzero(mates[blocks[block]] & bits[other] != 0) + blocks[block].start

    for later in range(len(blocks)):
        best = []
        table.tell((later / len(blocks)) ** 2)
        for earlier in range(later + 1):
            before = facing(earlier, later) if earlier < later else linked[:0]
            rows = np.concatenate([before, facing(later, earlier)])
            targets, probers = np.searchsorted(rows, table.sides).tolist()
            if earlier < later:
                targets, probers = min(targets, before.size), max(probers, before.size)
            if not targets or probers == rows.size:
                continue
            part = table.part(rows, Sides(targets, probers))
            for page in search(part, table.rule, mode, top, table.threads):
                if mode == probe.FIRST_KEPT:
                    mates[rows[page.rows]] = 0  # a dropped row is in no further part
                page = Matches(linked[rows[page.rows]], linked[rows[page.others]], page.scores)
                if mode == probe.BEST:
                    best.append(page)
                yield _NOTHING if mode == probe.BEST else page
        yield concatenated(best)


def matches(table: Table, mode: int, top: int | None = None) -> Iterator[Matches]:
    """Pages of matches between sets, some empty. `mode` is one of probe.py's.

    Under BEST, one page has all that a set gets, which may be more than the `top` best.
    """
    if routing.weight(int(table.sizes.sum()), table.chosen.size, table.rule) > table.budget:
        return _search_divided(table, mode, top)
    whole = table.part(slice(None), table.sides)
    return search(whole, table.rule, mode, top, table.threads, table.tell)
