"""Connected components of links that need not fit in one task.

Each turn gives every key, with all its links, to one partition, which renames it after the root
of its component there. That root is no later than any neighbour, in a random order, so even a
long chain shrinks to about half. When the links that remain fit in a task, it finishes the work.
"""

from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from . import storage, tasks

_LINK_BYTES = 64  # two keys, in both directions


def _roots(links: DataFrame, turn: int) -> DataFrame:
    return links.select("a", "b").mapInArrow(partial(tasks.roots, turn=turn), tasks.ROOTS)


def components_in_one_task(links: DataFrame) -> DataFrame:
    """Each `key` that is the `a` or `b` of a link, with a `root` that names its component."""
    return _roots(links.coalesce(1), 0).drop("owned")


def components(links: DataFrame, turn: int = 0) -> DataFrame:
    """The same, for any number of links."""
    links = storage.keep(links.select("a", "b"))
    count = _LINK_BYTES * links.count() // storage.part_bytes(links.sparkSession) + 1
    if count == 1:
        return components_in_one_task(links)
    both_ways = links.union(links.select("b", "a"))
    local = storage.keep(_roots(both_ways.repartition(count, "a"), turn))
    names = local.where("owned").select("key", F.col("root").alias("name"))
    remaining = (
        local.where("NOT owned")
        .join(names.hint("merge"), "key")
        .where("root <> name")
        .select(F.least("root", "name").alias("a"), F.greatest("root", "name").alias("b"))
        .distinct()
    )
    final = components(remaining, turn + 1).withColumnRenamed("key", "name")
    return names.join(final.hint("merge"), "name", "left").select(
        "key", F.coalesce("root", "name").alias("root")
    )
