"""Matches between distinct sets: dividing a table into parts, and searching each in one task.

Whether two sets match depends on those two alone, so every division that keeps each bucket whole
finds the same matches.
"""

from functools import partial
from typing import Any

from pyspark.sql import DataFrame

from ..joins import routing
from ..kernels.join import probe
from . import storage, tasks
from .components import components
from .table import Table


def _search(table: Table, parts: DataFrame, mode: int, among_itself: bool) -> DataFrame:
    """Search each partition as one part."""
    asked: dict[str, Any] = {"mode": mode, "top": table.spec.top, "among_itself": among_itself}
    work = partial(tasks.matches, rule=table.rule, is_text=table.is_text, **asked)
    ordered = parts.sortWithinPartitions(*table.precedence)
    return ordered.select("key", "scope", "is_right", "elements").mapInArrow(work, tasks.MATCHES)


def _candidates(table: Table, among_itself: bool) -> DataFrame:
    """Each set that shares a bucket, once for each `part` that it goes to."""
    order = None
    if table.rule.layout is None:
        share = min(routing.SAMPLE / table.elements, 1.0) if table.elements else 1.0
        sample = table.members.select("elements").sample(share, 0).toArrow()["elements"]
        order = routing.order_of(tasks.sets_of(sample))
    enter = partial(tasks.entries, rule=table.rule, order=order, slices=table.slices)
    route = partial(tasks.routes, among_itself=among_itself, count=table.parts)
    routes = (
        table.members.select("key", "scope", "is_right", "elements")
        .mapInArrow(enter, tasks.ENTRIES)
        .repartitionById(table.slices, "slice")
        .mapInArrow(route, tasks.ROUTES)
        .distinct()
    )
    return table.firsts(table.members.drop("text", "right_text")).join(routes.hint("merge"), "key")


def matches(table: Table, mode: int, among_itself: bool = True) -> DataFrame:
    """tasks.MATCHES, for a `mode` of probe.py. Under BEST, there may be more than the best."""
    if table.parts == 1:
        return _search(table, table.firsts(table.members.coalesce(1)), mode, among_itself)
    candidates = _candidates(table, among_itself)
    if mode != probe.FIRST_KEPT:
        found = _search(table, candidates.repartitionById(table.parts, "part"), mode, among_itself)
        return found if mode == probe.LINKS else found.distinct()  # two parts may find one match
    # Whether a row stays depends on all the rows that matches link it to, so the components are
    # found first, and each is then searched whole.
    candidates = storage.keep(candidates)
    links = _search(table, candidates.repartitionById(table.parts, "part"), probe.LINKS, True)
    linked = table.firsts(candidates.drop("part")).join(table.lookup(components(links)), "key")
    return _search(table, linked.repartition(table.parts, "root"), mode, True)
