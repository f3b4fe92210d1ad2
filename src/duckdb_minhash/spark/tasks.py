"""What executors run: Arrow batches in and out. No id passes through here.

A set goes by its `key`, 16 bytes that are equal for equal sets of one table and one scope.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark import TaskContext

from ..columns import arrays
from ..columns.elements import hash_elements
from ..joins import parts, records
from ..joins.parts import Part, PartSearch
from ..joins.spec import JoinOptions
from ..kernels import ragged
from ..kernels.join import graph
from ..kernels.join.probe import ROW_BITS
from .columns import sql_type

Batches = Iterator[pa.RecordBatch]

RECORD = "key binary, scope bigint, elements binary, size int, length int, wide int"
ENTRIES = "slice int, entries binary"
ROUTES = "key binary, part int, band int"
MATCHES = "a binary, b binary, similarity double"
ROOTS = "key binary, root binary, owned boolean"

ENTRY_BYTES = 24

_BATCH = 1 << 16  # rows that go back to the JVM together
_KEY_BITS = 64 - ROW_BITS


def threads() -> int:
    context = TaskContext.get()
    return max(int(context.cpus()), 1) if context else 1


def _words(blobs: pa.Array, width: int = 2) -> np.ndarray:
    return arrays.strings(blobs)[0].view(np.uint64).reshape(-1, width)


def _keys(words: np.ndarray, present: np.ndarray | None = None) -> pa.Array:
    return arrays.from_bytes(words.ravel().view(np.uint8), 16 * np.arange(len(words) + 1), present)


def _whole(batches: Batches) -> dict[str, pa.Array]:
    """A partition's columns, each in one piece that may exceed 2 GB; none if it has no rows."""
    filled = [batch for batch in batches if batch.num_rows]
    if not filled:
        return {}
    table = pa.Table.from_batches(filled)
    return {
        name: arrays.plain(x.cast(pa.large_binary()) if x.type == pa.binary() else x)
        for name, x in zip(table.column_names, table.columns, strict=True)
    }


def _slices(count: int) -> Iterator[slice]:
    return (slice(start, start + _BATCH) for start in range(0, count, _BATCH))


def record(source: pa.Array, within: pa.Array, is_right: bool, options: JoinOptions) -> pa.Array:
    """Each row's RECORD. `key` is NULL where there is no set."""
    fields = records.records(source, sql_type(source.type), options, threads())
    scopes = hash_elements(within, sql_type(within.type)).view(np.int64)
    words = np.column_stack([fields["low"] ^ scopes, fields["high"] ^ is_right])
    return arrays.from_fields(
        key=_keys(words, fields["size"] > 0),
        scope=scopes,
        **{name: fields[name] for name in ("elements", "size", "length", "wide")},
    )


def entries(batches: Batches, options: JoinOptions, slices: int) -> Batches:
    """An entry for each band of each set, packed by slice: its bucket and side, then its key.

    Spark shuffles a few long blobs much faster than it does a row for each entry.
    """
    for batch in batches:
        copies = arrays.numbers(batch["key"].dictionary_encode().indices, np.int32)
        firsts = np.unique(copies, return_index=True)[1]
        sets = records.sets_of(batch["elements"]).take(firsts)
        scopes = arrays.numbers(batch["scope"], np.int64)[firsts]
        _, found, rule = parts.band_entries(sets, scopes, options, threads())
        buckets = (found >> ROW_BITS).view(np.int64) | np.arange(rule.bands)[:, None] << _KEY_BITS
        triples = np.empty((*buckets.shape, 3), np.uint64)
        triples[..., 0] = buckets << 1 | arrays.numbers(batch["is_right"], np.int64)[firsts]
        triples[..., 1:] = _words(batch["key"])[firsts]
        order, offsets = ragged.group(buckets.ravel() % slices, slices)
        filled = np.flatnonzero(np.diff(offsets))
        packed = triples.reshape(-1, 3)[order].ravel().view(np.uint8)
        blobs = arrays.from_bytes(packed, ENTRY_BYTES * np.append(offsets[filled], offsets[-1]))
        yield pa.record_batch({"slice": filled.astype(np.int32), "entries": blobs})


def routes(batches: Batches, two_tables: bool, count: int) -> Batches:
    """Give each bucket of a slice that can hold a pair to one of `count` parts.

    The bucket's lowest key chooses the part. Similar sets share many buckets, which thus go to
    the same part, and each set is sent there once.
    """
    if not (columns := _whole(batches)):
        return
    triples = _words(columns["entries"], 3)
    triples = triples[np.argsort(triples[:, 0])]
    starts = np.flatnonzero(np.diff(triples[:, 0].view(np.int64) >> 1, prepend=-1))
    least, most = np.minimum.reduceat(triples, starts), np.maximum.reduceat(triples, starts)
    useful = least[:, 0] != most[:, 0] if two_tables else (least != most).any(axis=1)
    sizes = np.diff(starts, append=len(triples))
    members = triples[np.repeat(useful, sizes)]
    chosen = np.repeat((least[useful, 2] % count).astype(np.int32), sizes[useful])
    for rows in _slices(len(members)):
        bands = (members[rows, 0] >> (_KEY_BITS + 1)).astype(np.int32)
        yield pa.record_batch(
            {"key": _keys(members[rows, 1:]), "part": chosen[rows], "band": bands}
        )


def _band_lists(masks: pa.Array) -> pa.Array:
    """From lists of 64-bit masks, all of one length, to the numbers of their set bits."""
    words = arrays.numbers(arrays.items(masks)[0], np.int64).view(np.uint8)
    bits = np.unpackbits(words.reshape(len(masks), -1), axis=1, bitorder="little")
    bands = arrays.from_numbers(np.nonzero(bits)[1].astype(np.uint8))
    return arrays.from_items(bands, ragged.offsets_of(np.count_nonzero(bits, axis=1)))


def search(batches: Batches, question: str, options: JoinOptions, two_tables: bool) -> Batches:
    """The MATCHES of a partition that is one part, in order of precedence."""
    if not (columns := _whole(batches)):
        return
    keys = _words(columns["key"])
    part = Part(
        columns["elements"],
        arrays.numbers(columns["scope"], np.int64),
        _band_lists(columns["bands"]),
        np.arange(len(keys)),
        int(arrays.numbers(columns["is_right"], np.uint8).sum()) if two_tables else -1,
    )
    pages = PartSearch(part, question, options, threads())
    cursors = None
    while cursors != []:
        (a, b, scores), cursors = pages.page(cursors)
        for rows in _slices(scores.size):
            yield pa.record_batch(
                {"a": _keys(keys[a[rows]]), "b": _keys(keys[b[rows]]), "similarity": scores[rows]}
            )


def roots(batches: Batches, turn: int) -> Batches:
    """The ROOTS of a partition's links. It owns the keys that are the `a` of one of them.

    A root is the first key of its component, in an order that is shuffled anew for each turn.
    """
    if not (columns := _whole(batches)):
        return
    ends = pa.concat_arrays([columns["a"], columns["b"]]).dictionary_encode()
    keys = _words(ends.dictionary)
    order = np.argsort(keys[:, 1] * np.uint64(pow(0x9E3779B97F4A7C15, turn + 1, 2**64)))
    places = np.empty_like(order)
    places[order] = np.arange(order.size)
    a, b = places[arrays.numbers(ends.indices, np.int32)].reshape(2, -1)
    found = graph.components(*graph.as_groups(a, b), order.size)
    keys, owned = keys[order], np.bincount(a, minlength=order.size) > 0
    for rows in _slices(order.size):
        yield pa.record_batch(
            {"key": _keys(keys[rows]), "root": _keys(keys[found[rows]]), "owned": owned[rows]}
        )
