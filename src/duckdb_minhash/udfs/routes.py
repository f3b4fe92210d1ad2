"""The UDFs that divide a table too large for one part. Only keys and numbers pass through them."""

import numpy as np
import pyarrow as pa

from ..columns import arrays
from ..joins import parts, records
from ..kernels import buckets, parallel, ragged
from ..kernels.buckets import Buckets
from ..kernels.join import graph, routing
from .declaring import Options, udf
from .joins import as_lists, column, each_list, options_of

LARGEST_BUDGET = 512 << 20
_SLICE = 1 << 21  # entries of one band that are sorted together
_UNITS = {"bytes": 0, "KiB": 10, "MiB": 20, "GiB": 30}

_ROUTES = "STRUCT(n INTEGER, part INTEGER, leads BOOLEAN, bands UTINYINT[])[]"


def _budget(options: Options) -> int:
    """The bytes of one part. Searching takes a few times that, on each thread."""
    amount, _, unit = options["memory"].partition(" ")
    limit = float(amount) * 2 ** _UNITS[unit] if unit in _UNITS else 2**50
    return int(min(LARGEST_BUDGET, limit / 6 / options["threads"]))


def _weight(elements: np.ndarray | int, sets: int, bands: int) -> np.ndarray | int:
    return 8 * (elements + sets * (bands // 2 + 4))


def slices_for(sets: int, elements: int, bands: int, options: Options) -> int:
    """Into how many slices each band's keys are cut; 0 if the table needs no dividing."""
    if _weight(elements, sets, bands) <= _budget(options) and options["function"] != "lsh_profile":
        return 0
    return min(1 << (sets // _SLICE).bit_length(), 256)


@udf("_lsh_keys", "STRUCT(slice INTEGER, leads BOOLEAN, entries BLOB)[]", volatile=True)
def keys(members: pa.Array, slices: pa.Array, first_set: pa.Array, options: Options) -> pa.Array:
    """The entries of all rows, packed by slice into the first row's result.

    An entry is 32 bits of a key, then n. Eight more bits of the key choose the slice. The batch
    that has the table's first set leads every slice.
    """
    sets = records.sets_of(arrays.field(members, "elements"))
    _, entries, rule = parts.band_entries(
        sets, column(members, "scope"), options_of(options), options["threads"]
    )
    count = slices[0].as_py()
    chosen = (entries.view(np.int64) >> 24) & (count - 1)
    chosen += np.arange(rule.bands)[:, None] * count
    entries.view(np.int32)[:, 0::2] = column(members, "n")
    order, offsets = ragged.group(chosen.ravel(), rule.bands * count)
    numbers = np.arange(rule.bands * count, dtype=np.int32)
    packed = arrays.from_fields(
        slice=numbers // count * 256 + numbers % count,
        leads=arrays.from_flags(
            np.full(numbers.size, first_set[0].as_py() in column(members, "n"))
        ),
        entries=arrays.from_bytes(entries.ravel()[order].view(np.uint8), 8 * offsets),
    )
    return arrays.from_items(packed, np.append(0, np.full(len(members), len(packed))))


@udf("_lsh_buckets", "STRUCT(largest INTEGER, members BLOB, sizes BLOB)", volatile=True)
def shared_buckets(slices: pa.Array, options: Options) -> pa.Array:
    """The buckets of each slice that can hold a pair."""

    def find(batches: pa.Array) -> Buckets:
        entries, _ = arrays.strings(arrays.field(batches, "entries"))
        right_rows = column(batches, "right_rows")[0] if options["function"] == "lsh_join" else -1
        return buckets.shared(entries.view(np.uint64), 32, right_rows)

    found = parallel.run(find, each_list(slices), options["threads"])
    sizes = [np.diff(offsets).astype(np.int32) for _, offsets in found]

    def blobs(values: list[np.ndarray]) -> pa.Array:
        offsets = ragged.offsets_of(np.array([x.nbytes for x in values]))
        return arrays.from_bytes(np.concatenate(values).view(np.uint8), offsets)

    return arrays.from_fields(
        largest=np.array([x.max(initial=0) for x in sizes], np.int32),
        members=blobs([rows for rows, _ in found]),
        sizes=blobs(sizes),
    )


def _routes(
    linked: Buckets, bands: np.ndarray | None, heads: pa.Array, options: Options
) -> pa.Array:
    n, sizes = column(heads, "n"), column(heads, "size").astype(np.int64)
    weights = np.zeros(n.max(initial=0) + 1, np.int64)
    weights[n] = _weight(sizes, 1, options_of(options).rule(sizes.max(initial=0)).bands)
    rows, chosen, own, offsets = routing.route(linked, bands, weights, _budget(options))
    leaders = np.zeros(chosen.max(initial=0) + 1, np.int64)
    leaders[chosen] = np.arange(chosen.size)
    routes = arrays.from_fields(
        n=rows.astype(np.int32),
        part=chosen.astype(np.int32),
        leads=arrays.from_flags(leaders[chosen] == np.arange(chosen.size)),
        bands=arrays.from_items(arrays.from_numbers(own), offsets),
    )
    return as_lists([routes])


@udf("_lsh_route_buckets", _ROUTES, volatile=True)
def route_buckets(slices: pa.Array, tables: pa.Array, options: Options) -> pa.Array:
    (found,), (heads,) = each_list(slices), each_list(tables)
    members, _ = arrays.strings(arrays.field(found, "members"))
    sizes, offsets = arrays.strings(arrays.field(found, "sizes"))
    bands = np.repeat((column(found, "slice") // 256).astype(np.uint8), np.diff(offsets) // 4)
    linked = Buckets(members.view(np.int32), ragged.offsets_of(sizes.view(np.int32)))
    return _routes(linked, bands, heads, options)


@udf("_lsh_route_links", _ROUTES, volatile=True)
def route_links(links: pa.Array, tables: pa.Array, options: Options) -> pa.Array:
    (edges,), (heads,) = each_list(links), each_list(tables)
    linked = Buckets(*graph.as_groups(column(edges, "a"), column(edges, "b")))
    return _routes(linked, None, heads, options)
