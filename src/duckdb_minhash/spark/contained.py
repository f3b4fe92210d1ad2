"""Short texts inside long ones, as set_contained finds them.

The smaller table's sets go to every task, and the larger table is searched where it lies.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from ..columns import arrays
from ..columns.sources import Source
from ..columns.sql_types import check_comparable
from ..defaults import CONTAINED_THRESHOLD
from ..errors import blaming
from ..joins import set_searches, set_spec, set_tables
from ..joins.set_passages import Passages, Places
from ..joins.spec import MAX_ROWS
from ..kernels.overlap.vocabulary import census
from . import results, storage, tasks
from .table import Side, Table, Within, check, read

_COLUMNS = ("key", "scope", "elements")


def _bytes(table: Table) -> int:
    return set_tables.bytes_of(table.members.count(), table.elements)


def _in_memory(rows: pa.Table) -> set_tables.Table:
    """Rows of _COLUMNS, labelled by their places."""
    sets = tasks.sets_of(rows["elements"].cast(pa.large_binary()))
    scopes = arrays.numbers(arrays.plain(rows["scope"]), np.int64)
    return set_tables.Table(np.arange(len(rows)), scopes, sets.sizes, sets.sizes, sets.take)


def _distinct(table: Table) -> DataFrame:
    return table.firsts(table.members).select(*_COLUMNS)


def _run_lengths(left: Table, how: Passages) -> set[int]:
    """The executors' copies of `how` noted them while hashing, but were not sent back."""

    def lengths(batches: tasks.Batches) -> tasks.Batches:
        for batch in batches:
            texts = Source(batch["text"], None, how)
            texts.each(texts.hashes, tasks.threads())
        yield pa.record_batch({"length": pa.array(how.lengths, pa.int32())})

    if not left.is_text:
        return {1}
    found = left.members.select("text").mapInArrow(lengths, "length int").distinct()
    return {row["length"] for row in found.collect()}


def _bundles(batches: tasks.Batches, size: int) -> Iterator[pa.Table]:
    """Batches, gathered until they take `size` bytes to search."""
    waiting, held = [], 0
    for batch in batches:
        waiting.append(batch)
        held += set_tables.bytes_of(len(batch), batch["elements"].nbytes // 8)
        if held >= size:
            yield pa.Table.from_batches(waiting)
            waiting, held = [], 0
    if held:
        yield pa.Table.from_batches(waiting)


def _matches(whole: pa.Table, rest: DataFrame, is_left: bool, spec: set_spec.SetSpec) -> DataFrame:
    """The MATCHES between the smaller table, which `is_left` or not, and the other."""
    budget = storage.part_bytes(rest.sparkSession)

    def search(batches: tasks.Batches) -> tasks.Batches:
        own = _in_memory(whole)
        how = set_searches.Search(spec.measure, spec.threshold, MAX_ROWS, budget, tasks.threads())
        for bundle in _bundles(batches, max(budget, own.bytes)):
            sides = [(whole, own), (bundle, _in_memory(bundle))]
            (lefts, left), (rights, right) = sides if is_left else sides[::-1]
            steps = set_searches.contained(left, right, how)
            for a, b, shares in (step for step in steps if isinstance(step, tuple)):
                keys = (x["key"].take(rows) for x, rows in ((lefts, a), (rights, b)))
                yield from pa.table([*keys, shares], ["a", "b", "similarity"]).to_batches()

    return rest.mapInArrow(search, tasks.MATCHES)


def contained(
    left: DataFrame,
    right: DataFrame,
    column: str,
    right_column: str | None = None,
    *,
    id: str,
    right_id: str | None = None,
    threshold: float = CONTAINED_THRESHOLD,
    tokenizer: str | None = None,
    ngram: int | None = None,
    normalize: bool | None = None,
    within: Within = None,
    with_text: bool = False,
) -> DataFrame:
    """The left rows that are largely inside a right row: left_id, right_id, containment.

    The smaller table must fit in the memory of the driver and of each task. `with_text` adds
    left_text and right_text.
    """
    given = locals()
    sides = [Side(left, column, id), Side(right, right_column or column, right_id or id)]
    with blaming("contained"), set_spec.without_signatures():
        spec = set_spec.resolve(given, set_spec.CONTAINED, [])
        kinds = [check(side, spec) for side in sides]
        check_comparable(*kinds)
        spec = set_spec.resolve(given, set_spec.CONTAINED, kinds)
        budget = storage.part_bytes(left.sparkSession)
        # The tables are hashed in turn, each beside none of the other's rows, to agree on `within`.
        blank = [side._replace(df=side.df.limit(0)) for side in sides]
        how = Passages(spec.reading)
        lefts = read([sides[0], blank[1]], within, replace(spec, reading=how), with_text=True)
        whole = _distinct(lefts).toArrow() if _bytes(lefts) <= budget else None
        known = census([tasks.sets_of(whole["elements"])], 1) if whole is not None else None
        places = Places(how, _run_lengths(lefts, how), known)
        rights = read([blank[0], sides[1]], within, replace(spec, reading=places), with_text)
    is_left = whole is not None or _bytes(lefts) <= _bytes(rights)
    smaller, larger = (lefts, rights) if is_left else (rights, lefts)
    whole = _distinct(smaller).toArrow() if whole is None else whole
    found = (
        _matches(whole, _distinct(larger), is_left, spec)
        .join(lefts.lookup(lefts.members.selectExpr("key AS a", "id AS left_id")), "a")
        .join(rights.lookup(rights.members.selectExpr("key AS b", "right_id")), "b")
        .selectExpr("left_id", "right_id", "similarity AS containment")
    )
    both = replace(lefts, rows=lefts.rows.unionByName(rights.rows))
    return results.with_texts(found, both, "left_text", "right_text") if with_text else found
