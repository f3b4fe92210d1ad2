"""Matches between distinct sets: dividing a table into parts, and searching each in one task.

Whether two sets match depends on those two alone, so every division that keeps each bucket whole
finds the same matches. functions/parts.py lists the questions that a part can answer.
"""

from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from . import storage, tasks
from .components import components
from .table import Table


def _search(table: Table, parts: DataFrame, question: str) -> DataFrame:
    """Search each partition as one part."""
    work = partial(
        tasks.search, question=question, options=table.options, two_tables=table.two_tables
    )
    ordered = parts.sortWithinPartitions(*table.precedence)
    needed = ordered.select("key", "scope", "is_right", "bands", "elements")
    return needed.mapInArrow(work, tasks.MATCHES)


def _closed(sets: DataFrame) -> DataFrame:
    return sets.withColumn("bands", F.array().cast("array<bigint>"))


def _candidates(table: Table) -> DataFrame:
    """Each set that shares a bucket, once for each `part` it goes to, with a mask of `bands`."""
    enter = partial(tasks.entries, options=table.options, slices=table.slices)
    route = partial(tasks.routes, two_tables=table.two_tables, count=table.parts)
    masks = [
        F.expr(f"bit_or(IF(band DIV 64 = {word}, shiftleft(1L, band % 64), 0L))")
        for word in range((table.bands + 63) // 64)
    ]
    routes = (
        table.members.select("key", "scope", "is_right", "elements")
        .mapInArrow(enter, tasks.ENTRIES)
        .repartitionById(table.slices, "slice")
        .mapInArrow(route, tasks.ROUTES)
        .groupBy("key", "part")
        .agg(F.array(*masks).alias("bands"))
    )
    return table.firsts(table.members.drop("text", "right_text")).join(routes.hint("merge"), "key")


def matches(table: Table, question: str) -> DataFrame:
    """The answer to 'pairs', 'links' or 'drops', as tasks.MATCHES."""
    if table.parts == 1:
        return _search(table, _closed(table.firsts(table.members.coalesce(1))), question)
    candidates = _candidates(table)
    if question != "drops":
        return _search(table, candidates.repartitionById(table.parts, "part"), question)
    # Whether a row stays depends on all the rows that matches link it to, so the components are
    # found first, and each is then searched whole.
    candidates = storage.keep(candidates)
    links = _search(table, candidates.repartitionById(table.parts, "part"), "links")
    sets = table.firsts(_closed(candidates.drop("part")))
    linked = sets.join(table.lookup(components(links)), "key")
    return _search(table, linked.repartition(table.parts, "root"), "drops")
