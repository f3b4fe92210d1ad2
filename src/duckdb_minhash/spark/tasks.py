"""What executors run: Arrow batches in and out. No id passes through here.

A set goes by its `key`, 16 bytes that are equal for equal sets of one table and one scope.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
from pyspark import TaskContext

from ..columns import arrays
from ..columns.elements import hash_elements
from ..joins import checks, records, routing
from ..joins.spec import Spec
from ..kernels import buckets, parallel, ragged
from ..kernels.buckets import Sides
from ..kernels.join import banding, graph, search
from ..kernels.join.rule import Rule
from ..kernels.sets import Sets, divided, packed
from .columns import sql_type

Batches = Iterator[pa.RecordBatch]

RECORD = "key binary, scope bigint, elements binary, size int, length int, wide int"
ENTRIES = "slice int, entries binary"
ROUTES = "key binary, part int"
MATCHES = "a binary, b binary, similarity double"
ROOTS = "key binary, root binary, owned boolean"

ENTRY_BYTES = 24

_BATCH = 1 << 16  # rows that go back to the JVM together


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


def sets_of(elements: pa.Array) -> Sets:
    """The sets in a column of `elements`, in place."""
    data, offsets = arrays.strings(arrays.plain(elements))
    return divided(data.view(np.uint64), offsets >> 3)


def record(source: pa.Array, within: pa.Array, is_right: bool, spec: Spec) -> pa.Array:
    """Each row's RECORD. `key` is NULL where there is no set."""
    kind = sql_type(source.type)

    def columns(read: Callable[[], records.Piece]) -> tuple[np.ndarray, ...]:
        piece = read()
        return piece.sets.elements, piece.sets.sizes, piece.identities(spec)

    pieces = parallel.run(columns, records.pieces(source, kind, spec, threads()), threads())
    elements, sizes, identities = (np.concatenate(x, axis=-1) for x in zip(*pieces, strict=True))
    scopes = hash_elements(within, sql_type(within.type))
    lengths, wide = checks.list_shapes(source, kind, spec.signatures)
    words = np.column_stack([identities[0] ^ scopes, identities[1] ^ np.uint64(is_right)])
    return arrays.from_fields(
        key=_keys(words, sizes > 0),
        scope=scopes.view(np.int64),
        elements=arrays.from_bytes(
            elements.view(np.uint8), 8 * ragged.offsets_of(sizes), sizes > 0
        ),
        size=sizes.astype(np.int32),
        length=arrays.from_numbers(lengths.astype(np.int32), lengths > 0),
        wide=wide.astype(np.int32),
    )


def entries(batches: Batches, rule: Rule, order: np.ndarray | None, slices: int) -> Batches:
    """An entry for each routing key of each set, packed by slice: that and its side, then its key.

    Spark shuffles a few long blobs much faster than it does a row for each entry.
    """
    for batch in batches:
        copies = arrays.numbers(batch["key"].dictionary_encode().indices, np.int32)
        firsts = np.unique(copies, return_index=True)[1]
        scopes = arrays.numbers(batch["scope"], np.int64)[firsts]
        keys, owners = routing.keys_of(sets_of(batch["elements"]).take(firsts), scopes, rule, order)
        places, offsets = routing.by_slice(keys, slices)
        rows = firsts[owners[places]]
        sided = keys[places] & ~np.uint64(1) | arrays.numbers(batch["is_right"], np.uint64)[rows]
        triples = np.column_stack([sided, _words(batch["key"])[rows]]).ravel().view(np.uint8)
        filled = np.flatnonzero(np.diff(offsets))
        blobs = arrays.from_bytes(triples, ENTRY_BYTES * np.append(offsets[filled], offsets[-1]))
        yield pa.record_batch({"slice": filled.astype(np.int32), "entries": blobs})


def routes(batches: Batches, among_itself: bool, count: int) -> Batches:
    """Give each bucket of a slice that can hold a pair to one of `count` parts.

    The bucket's lowest key chooses the part. Similar sets share many buckets, which thus go to
    the same part, and each set is sent there once.
    """
    if not (columns := _whole(batches)):
        return
    triples = _words(columns["entries"], 3)
    is_right = triples[:, 0] & np.uint64(1) == 1
    triples = np.concatenate([triples[is_right], triples[~is_right]])
    sides = Sides.of(int(is_right.sum()), len(triples), among_itself)
    numbers = np.arange(len(triples), dtype=np.int32)
    rows, offsets = buckets.shared(routing.bucket_keys(triples[:, 0]), numbers, sides)
    members, sizes = triples[rows, 1:], np.diff(offsets)
    least, most = (x.reduceat(members[:, 1], offsets[:-1]) for x in (np.minimum, np.maximum))
    useful = least != most  # or else they are copies from several batches
    members = members[np.repeat(useful, sizes)]
    chosen = np.repeat((least[useful] % count).astype(np.int32), sizes[useful])
    for some in _slices(len(members)):
        yield pa.record_batch({"key": _keys(members[some]), "part": chosen[some]})


def matches(
    batches: Batches, rule: Rule, mode: int, top: int | None, among_itself: bool, is_text: bool
) -> Batches:
    """The MATCHES of a partition that is one part, in order of precedence."""
    if not (columns := _whole(batches)):
        return
    keys, sets = _words(columns["key"]), sets_of(columns["elements"])
    part = search.Part(
        banding.band_keys(sets, rule),
        arrays.numbers(columns["scope"], np.int64),
        np.full(len(keys), is_text),
        lambda some: packed(sets.take(some)),
        Sides.of(int(arrays.numbers(columns["is_right"], np.uint8).sum()), len(keys), among_itself),
    )
    for a, b, scores in search.search(part, rule, mode, top, threads()):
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
    found = np.arange(order.size, dtype=np.int32)
    graph.connect(found, a, b)
    graph.flatten(found)
    keys, owned = keys[order], np.bincount(a, minlength=order.size) > 0
    for rows in _slices(order.size):
        yield pa.record_batch(
            {"key": _keys(keys[rows]), "root": _keys(keys[found[rows]]), "owned": owned[rows]}
        )
