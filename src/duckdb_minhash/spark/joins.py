"""The joins on DataFrames: from matches between sets back to the user's rows."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from ..errors import blaming
from ..functions.join_options import JoinOptions
from . import columns, storage
from .components import components, components_in_one_task
from .matches import matches
from .table import Side, Table, check, firsts, read


def pairs(
    df: DataFrame,
    column: str,
    *,
    id: str,
    threshold: float = 0.8,
    recall: float = 0.99,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: str | None = None,
    signatures: bool | None = None,
    with_text: bool = False,
) -> DataFrame:
    """Each pair of similar rows once: id_a, id_b, similarity, and with_text text_a and text_b."""
    options = JoinOptions(threshold, recall, bands, rows, tokenizer, ngram, signatures)
    with blaming("pairs"):
        table = read([Side(df, column, id)], within, options, with_text)
    copies = table.members.groupBy("key").count().where("count > 1")
    found = matches(table, "pairs").union(copies.select("key", "key", F.lit(1.0)))
    for end in "ab":
        members = table.members.select(
            F.col("key").alias(end), F.struct("id", "text").alias(f"row_{end}")
        )
        found = found.join(members.hint("merge") if with_text else table.lookup(members), end)
    ordered = F.col("row_a.id") < F.col("row_b.id")
    first = F.when(ordered, F.col("row_a")).otherwise(F.col("row_b"))
    second = F.when(ordered, F.col("row_b")).otherwise(F.col("row_a"))
    texts = [first["text"].alias("text_a"), second["text"].alias("text_b")] if with_text else []
    return found.where((F.col("a") != F.col("b")) | ordered).select(
        first["id"].alias("id_a"), second["id"].alias("id_b"), "similarity", *texts
    )


def join(
    left: DataFrame,
    right: DataFrame,
    column: str,
    right_column: str | None = None,
    *,
    id: str,
    right_id: str | None = None,
    top: int | None = None,
    threshold: float = 0.8,
    recall: float = 0.99,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: str | None = None,
    signatures: bool | None = None,
) -> DataFrame:
    """Similar rows of two tables, or each left row's `top` best: left_id, right_id, similarity."""
    options = JoinOptions(threshold, recall, bands, rows, tokenizer, ngram, signatures, top)
    sides = [Side(left, column, id), Side(right, right_column or column, right_id or id)]
    with blaming("join"):
        table = read(sides, within, options)
    found, rights = matches(table, "pairs"), table.members.where("is_right")
    if top is not None:
        # Two parts may find one match, and only a set's first rows can be among the best.
        found, rights = found.repartition("a").distinct(), firsts(rights, int(top))
    found = found.join(table.lookup(rights.select(F.col("key").alias("b"), "right_id")), "b")
    if top is not None:
        by_rank = Window.partitionBy("a").orderBy(F.desc("similarity"), "right_id")
        found = found.withColumn("rank", F.row_number().over(by_rank)).where(F.col("rank") <= top)
    lefts = table.members.where("NOT is_right").selectExpr("key AS a", "id AS left_id")
    return found.join(table.lookup(lefts), "a").select("left_id", "right_id", "similarity")


def clusters(
    df: DataFrame,
    column: str,
    *,
    id: str,
    threshold: float = 0.8,
    recall: float = 0.99,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: str | None = None,
    signatures: bool | None = None,
) -> DataFrame:
    """The connected components of the pairs, for every row: id, cluster (its lowest id), size."""
    options = JoinOptions(threshold, recall, bands, rows, tokenizer, ngram, signatures)
    with blaming("clusters"):
        table = read([Side(df, column, id)], within, options)
        roots = (components_in_one_task if table.parts == 1 else components)(
            matches(table, "links")
        )
    cluster = Window.partitionBy(F.coalesce("root", "key"))
    rooted = table.members.join(table.lookup(roots), "key", "left").select(
        "id", F.min("id").over(cluster).alias("cluster"), F.count("*").over(cluster).alias("size")
    )
    return rooted.union(table.rows.where("key IS NULL").select("id", "id", F.lit(1)))


def _dropped(table: Table) -> DataFrame:
    """A copy goes where its set's first row goes; if that stays, the copy is a duplicate of it."""
    drops = matches(table, "drops").withColumnRenamed("a", "key")
    heads = firsts(table.members).selectExpr("key AS kept", "id AS duplicate_of")
    return (
        table.members.join(table.lookup(drops), "key", "left")
        .selectExpr("id", "coalesce(b, key) AS kept", "coalesce(similarity, 1D) AS similarity")
        .join(table.lookup(heads), "kept")
        .where("id <> duplicate_of")
        .select("id", "duplicate_of", "similarity")
    )


def duplicates(
    df: DataFrame,
    column: str,
    *,
    id: str,
    keep_max: str | None = None,
    keep_min: str | None = None,
    threshold: float = 0.8,
    recall: float = 0.99,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: str | None = None,
    signatures: bool | None = None,
) -> DataFrame:
    """The rows to drop, each with a kept row that matches it: id, duplicate_of, similarity."""
    options = JoinOptions(
        threshold, recall, bands, rows, tokenizer, ngram, signatures, removing=True
    )
    with blaming("duplicates"):
        return _dropped(read([Side(df, column, id, keep_max, keep_min)], within, options))


def dedup(
    df: DataFrame,
    column: str,
    *,
    id: str,
    keep_max: str | None = None,
    keep_min: str | None = None,
    threshold: float = 0.8,
    recall: float = 0.99,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: str | None = None,
    signatures: bool | None = None,
) -> DataFrame:
    """The rows that stay. A row goes only if an earlier row that stays matches it."""
    options = JoinOptions(
        threshold, recall, bands, rows, tokenizer, ngram, signatures, removing=True
    )
    with blaming("dedup"):
        check(Side(df, column, id), options)
        # Read once: a sample, or ids made on the fly, might not be the same a second time.
        df = storage.keep(df)
        table = read([Side(df, column, id, keep_max, keep_min)], within, options)
        gone = table.lookup(_dropped(table).select("id"))
    return df.join(gone, columns.named(df, "id", id) == gone["id"], "left_anti")
