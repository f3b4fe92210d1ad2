"""The UDFs behind the stages of sql/stages.sql.

`n` numbers a table's rows by precedence, and a set goes by the n of its first row. All but the
first UDF take lists, one a part or a table, so their loops run once for each of those.
"""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ..columns import arrays, sql_types
from ..joins import profile, records
from ..joins.parts import Part, PartSearch
from ..joins.spec import JoinOptions
from ..kernels import ragged
from ..kernels.join import graph
from .declaring import Options, udf

_handles = itertools.count(0, 1 << 16)  # more apart than the rows of one call
_OPTION_NAMES = {field.name for field in dataclasses.fields(JoinOptions)}


def options_of(options: Options) -> JoinOptions:
    given = {name: value for name, value in options.items() if name in _OPTION_NAMES}
    return JoinOptions(**given, removing=options["function"] in ("lsh_duplicates", "lsh_dedup"))


def each_list(lists: pa.Array) -> Iterator[pa.Array]:
    items, offsets = arrays.items(lists)
    return (items[start:end] for start, end in itertools.pairwise(offsets))


def column(structs: pa.Array, name: str, dtype: Any = np.int32) -> np.ndarray:
    return arrays.numbers(arrays.field(structs, name), dtype)


def as_lists(values: list[pa.Array]) -> pa.Array:
    offsets = ragged.offsets_of(np.array([len(x) for x in values]))
    return arrays.from_items(values[0] if len(values) == 1 else pa.concat_arrays(values), offsets)


@udf(
    "_lsh_record",
    "STRUCT(handle BIGINT, elements BLOB, size INTEGER, low BIGINT, high BIGINT,"
    " length INTEGER, wide INTEGER)",
    volatile=True,
)
def record(source: pa.Array, options: Options) -> pa.Array:
    """`handle` tells rows apart until they have an n. Unlike row_number(), it runs in parallel."""
    kind = sql_types.parse(options["type"])
    fields = records.records(source, kind, options_of(options), options["threads"])
    return arrays.from_fields(handle=np.arange(len(source)) + next(_handles), **fields)


_MEMBER = "STRUCT(n INTEGER, scope INTEGER, is_right UTINYINT, bands UTINYINT[], elements BLOB)"
_MATCH = "STRUCT(a INTEGER, b INTEGER, similarity DOUBLE)"


def _search_part(
    members: pa.Array, cursors: list[int] | None, question: str, options: Options
) -> tuple[pa.Array, list[int]]:
    n = column(members, "n")
    two_tables = options["function"] == "lsh_join"
    part = Part(
        arrays.field(members, "elements"),
        column(members, "scope"),
        arrays.field(members, "bands"),
        np.sort(n.astype(np.int64) << 32 | np.arange(n.size)) & 0xFFFFFFFF,
        int(column(members, "is_right", np.uint8).sum()) if two_tables else -1,
    )
    search = PartSearch(part, question, options_of(options), options["threads"])
    (rows, others, scores), cursors = search.page(cursors)
    if question == "drops" and part.is_open:
        scores[:] = 0  # a link, not yet a verdict
    return arrays.from_fields(a=n[rows], b=n[others], similarity=scores), cursors


@udf(
    "_lsh_search",
    f"STRUCT(matches {_MATCH}[], cursors INTEGER[], members {_MEMBER}[])",
    volatile=True,
)
def search(parts: pa.Array, cursors: pa.Array, question: pa.Array, options: Options) -> pa.Array:
    """One page of each part's matches. A part that has more comes back, with its cursors."""
    members = list(each_list(parts))
    pages = [
        _search_part(part, start, question[0].as_py(), options)
        for part, start in zip(members, cursors.to_pylist(), strict=True)
    ]
    unfinished = [part for part, (_, rest) in zip(members, pages, strict=True) if rest]
    sizes = [len(part) if rest else 0 for part, (_, rest) in zip(members, pages, strict=True)]
    returned = pa.concat_arrays(unfinished) if unfinished else _no_members()
    return arrays.from_fields(
        matches=as_lists([matches for matches, _ in pages]),
        cursors=as_lists([arrays.from_numbers(np.array(rest, np.int32)) for _, rest in pages]),
        members=arrays.from_items(returned, ragged.offsets_of(np.array(sizes))),
    )


def _no_members() -> pa.Array:
    kinds = {"n": pa.int32(), "scope": pa.int32(), "is_right": pa.uint8()}
    return pa.nulls(0, pa.struct(kinds | {"bands": pa.list_(pa.uint8()), "elements": pa.binary()}))


@udf("_lsh_components", "STRUCT(n INTEGER, root INTEGER)[]", volatile=True)
def components(links: pa.Array, _: Options) -> pa.Array:
    """Each linked set that is not the first of its component, with the one that is."""
    (edges,) = each_list(links)
    nodes, offsets = graph.as_groups(column(edges, "a"), column(edges, "b"))
    roots = graph.components(nodes, offsets, nodes.max(initial=0) + 1)
    moved = np.flatnonzero(roots != np.arange(roots.size)).astype(np.int32)
    return as_lists([arrays.from_fields(n=moved, root=roots[moved])])


@udf("_lsh_weigh_sample", "STRUCT(pairs DOUBLE, found DOUBLE)", volatile=True)
def weigh_sample(samples: pa.Array, options: Options) -> pa.Array:
    (sample,) = each_list(samples)
    scopes, weights = column(sample, "scope"), column(sample, "weight", np.float64)
    pairs, found = profile.weigh_pairs(
        arrays.field(sample, "elements"), scopes, weights, options_of(options), options["threads"]
    )
    return arrays.from_fields(pairs=np.array([pairs]), found=np.array([found]))
