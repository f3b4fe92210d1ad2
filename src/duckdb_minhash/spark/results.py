"""From matches between sets back to the user's rows."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from ..kernels.join import probe
from .components import components, components_in_one_task
from .matches import matches
from .table import Table


def pairs(table: Table) -> DataFrame:
    copies = table.members.groupBy("key").count().where("count > 1")
    found = matches(table, probe.ALL).union(copies.select("key", "key", F.lit(1.0)))
    for end in "ab":
        members = table.members.selectExpr(f"key AS {end}", f"id AS id_{end}")
        found = found.join(table.lookup(members), end)
    return found.where("a <> b OR id_a < id_b").selectExpr(
        "least(id_a, id_b) AS id_a", "greatest(id_a, id_b) AS id_b", "similarity"
    )


def joined(table: Table) -> DataFrame:
    top, rights = table.spec.top, table.members.where("is_right")
    found = matches(table, probe.ALL if top is None else probe.BEST, among_itself=False)
    if top is not None:  # only a set's first rows can be among the best
        rights = table.firsts(rights, top)
    found = found.join(table.lookup(rights.selectExpr("key AS b", "right_id")), "b")
    if top is not None:
        rank = F.row_number().over(
            Window.partitionBy("a").orderBy(F.desc("similarity"), "right_id")
        )
        found = found.withColumn("rank", rank).where(F.col("rank") <= top)
    lefts = table.members.where("NOT is_right").selectExpr("key AS a", "id AS left_id")
    return found.join(table.lookup(lefts), "a").select("left_id", "right_id", "similarity")


def clusters(table: Table) -> DataFrame:
    links = matches(table, probe.LINKS)
    roots = components_in_one_task(links) if table.parts == 1 else components(links)
    cluster = Window.partitionBy(F.coalesce("root", "key"))
    rooted = table.members.join(table.lookup(roots), "key", "left").select(
        "id", F.min("id").over(cluster).alias("cluster"), F.count("*").over(cluster).alias("size")
    )
    return rooted.union(table.rows.where("key IS NULL").select("id", "id", F.lit(1)))


def dropped(table: Table, against: bool) -> DataFrame:
    """A copy goes where its set's first row goes; if that stays, the copy is a duplicate of it."""
    drops = matches(table, probe.FIRST_KEPT).withColumnRenamed("a", "key")
    heads = table.firsts(table.members).selectExpr(
        "key AS kept", "coalesce(id, right_id) AS duplicate_of", "is_right AS in_against"
    )
    return (
        table.members.where("NOT is_right")
        .join(table.lookup(drops), "key", "left")
        .selectExpr("id", "coalesce(b, key) AS kept", "coalesce(similarity, 1D) AS similarity")
        .join(table.lookup(heads), "kept")
        .where("in_against OR id <> duplicate_of")
        .select("id", "duplicate_of", "similarity", *["in_against"] * against)
    )


def with_texts(found: DataFrame, table: Table, *names: str) -> DataFrame:
    """Add the sources of the rows whose ids are the first two columns, under these names."""
    columns = found.columns
    for column, name in zip(columns[:2], names, strict=True):
        if column == "duplicate_of" and "in_against" in columns:
            keys = [column, "in_against"]
            texts = table.members.selectExpr(
                f"coalesce(id, right_id) AS {column}",
                "is_right AS in_against",
                f"coalesce(text, right_text) AS {name}",
            )
        else:
            keys, own = [column], "right_" if column == "right_id" else ""
            texts = table.members.where(F.col("is_right") == bool(own)).selectExpr(
                f"{own}id AS {column}", f"{own}text AS {name}"
            )
        found = found.join(texts.hint("merge"), keys)
    return found.select(*columns, *names)
