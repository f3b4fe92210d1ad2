"""A join's input: every row hashed once, kept, and checked as a whole."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, Row, Window
from pyspark.sql import functions as F

from ..columns.signatures import Signatures
from ..columns.sources import Source
from ..columns.sql_types import SqlType
from ..errors import MinhashError
from ..joins import checks, routing
from ..joins.spec import Spec
from ..kernels.join.rule import Rule
from . import columns, storage, tasks

Within = str | list[str] | None


class Side(NamedTuple):
    """One table, and the names of its columns."""

    df: DataFrame
    column: str
    id: str
    keep_max: str | None = None
    keep_min: str | None = None


@dataclass(frozen=True)
class Table:
    """`rows` has id, right_id, max, min, text, right_text, is_right and those of tasks.RECORD."""

    rows: DataFrame
    spec: Spec
    rule: Rule
    is_text: bool
    precedence: list[Column]  # the right table first
    elements: int
    parts: int  # 1 if one task can search it all
    slices: int  # of the routing keys

    @property
    def members(self) -> DataFrame:
        """The rows that have a set."""
        return self.rows.where(F.col("key").isNotNull())

    def lookup(self, df: DataFrame) -> DataFrame:
        """Say how to join `df`, which has at most a short row for each of ours.

        Left to its estimates, Spark might broadcast the matches, which can far outgrow the input.
        """
        return df.hint("broadcast" if self.parts == 1 else "merge")

    def firsts(self, rows: DataFrame, count: int = 1) -> DataFrame:
        """The first rows of each set. Spark drops most other copies before it shuffles them."""
        place = F.row_number().over(Window.partitionBy("key").orderBy(*self.precedence))
        return rows.withColumn("place", place).where(F.col("place") <= count).drop("place")


def _precedence(sides: list[Side]) -> list[Column]:
    """Only the columns in use: Spark sorts fastest when the first one tells rows apart."""
    right = [F.asc_nulls_last("right_id")] * (len(sides) - 1)
    highest = [] if sides[0].keep_max is None else [F.desc_nulls_last("max")]
    lowest = [] if sides[0].keep_min is None else [F.asc_nulls_last("min")]
    return [*right, *highest, *lowest, F.asc("id")]


def _source_type(side: Side, spec: Spec) -> SqlType:
    spark_type = columns.type_of(side.df, columns.named(side.df, "column", side.column))
    nothing = pa.nulls(0, columns.arrow_type("column", spark_type))
    kind = columns.sql_type(nothing.type)
    if spec.signatures:
        Signatures(nothing)
    else:
        Source(nothing, kind, spec.reading)
    return kind


def _scopes(sides: list[Side], within: Within) -> list[Column]:
    """Each side's `within`, in one type, so that equal values hash alike."""
    names = within if isinstance(within, list) else [] if within is None else [within]
    if not names:
        return [F.lit(None).cast("boolean")] * len(sides)
    found = [
        F.struct(*(columns.named(side.df, "within", x).alias(f"_{i}") for i, x in enumerate(names)))
        for side in sides
    ]
    alone = [side.df.select(column) for side, column in zip(sides, found, strict=True)]
    differing = [df for df in alone if df.schema[0].dataType != alone[0].schema[0].dataType]
    for df in differing:
        kinds = (x.schema[0].dataType for x in (alone[0], df))
        checks.check_scopes(*(columns.sql_type(columns.arrow_type("within", x)) for x in kinds))
    try:
        kind = functools.reduce(lambda a, b: a.union(b), alone).schema[0].dataType
    except AnalysisException:
        types = " and ".join(df.dtypes[0][1] for df in alone)
        raise MinhashError(f"within must have one type in both tables, got {types}") from None
    if " collate " in kind.simpleString():
        raise MinhashError(
            f"within cannot have a collation, got one in {within!r}; "
            "make equal values the same, as with lower(x), and collate them as UTF8_BINARY"
        )
    columns.sql_type(columns.arrow_type("within", kind))
    return [column.cast(kind) for column in found]


def _hashed(side: Side, scope: Column, is_right: bool, with_text: bool, spec: Spec) -> DataFrame:
    @F.arrow_udf(tasks.RECORD)  # type: ignore[call-overload]
    def record(source: pa.Array, within: pa.Array) -> pa.Array:
        return tasks.record(source, within, is_right, spec)

    def optional(argument: str, name: str | None) -> Column:
        return F.lit(None) if name is None else columns.named(side.df, argument, name)

    own, other = ("right_id", "id") if is_right else ("id", "right_id")
    source = columns.named(side.df, "column", side.column)
    rows = side.df.select(
        columns.named(side.df, own, side.id).alias(own),
        F.lit(None).alias(other),
        optional("keep_max", side.keep_max).alias("max"),
        optional("keep_min", side.keep_min).alias("min"),
        (source if with_text else F.lit(None)).alias("right_text" if is_right else "text"),
        F.lit(None).alias("text" if is_right else "right_text"),
        F.lit(is_right).alias("is_right"),
        record(source, scope).alias("record"),
    )
    return rows.select(*rows.columns[:-1], "record.*")


def _survey(rows: DataFrame) -> list[Row]:
    """One row of totals for each side that has rows, the left first."""

    def totals(shortest: str, longest: str) -> list[Column]:
        sums = [F.sum(name).alias(name) for name in ("size", "wide")]
        return [*sums, F.min(shortest).alias("shortest"), F.max(longest).alias("longest")]

    ids = rows.groupBy("is_right", "id", "right_id").agg(
        F.count("*").alias("count"), *totals("length", "length")
    )
    shown = F.coalesce(F.col("id").cast("string"), F.col("right_id").cast("string"))
    fault = F.when(shown.isNull() | (F.col("count") > 1), F.struct(shown, "count"))
    sides = ids.groupBy("is_right").agg(
        F.sum("count").alias("total"), F.min(fault).alias("fault"), *totals("shortest", "longest")
    )
    return sorted(sides.collect(), key=lambda side: side["is_right"])


def _records(sides: list[Side], within: Within, spec: Spec, with_text: bool) -> DataFrame:
    hashed = [
        _hashed(side, scope, bool(place), with_text, spec)
        for place, (side, scope) in enumerate(zip(sides, _scopes(sides, within), strict=True))
    ]
    return functools.reduce(lambda a, b: a.unionByName(b), hashed)


def check(side: Side, spec: Spec) -> SqlType:
    """Raise the slips that show without running a job; return the type of the source."""
    columns.check_frame(side.df)
    return _source_type(side, spec)


def read(
    sides: list[Side],
    within: Within,
    spec: Spec,
    with_text: bool = False,
    right_id: str = "right_id",
) -> Table:
    """Hash one table, or a left and a right one. Every slip in the input is raised here."""
    kinds = [check(side, spec) for side in sides]
    budget = storage.part_bytes(sides[0].df.sparkSession)
    rows = storage.keep(_records(sides, within, spec, with_text))
    survey = _survey(rows)
    for totals in survey:
        if totals["fault"]:
            checks.refuse_id(right_id if totals["is_right"] else "id", *totals["fault"])
    lists = [[checks.Lists(x["shortest"], x["longest"], x["wide"])] for x in survey if x["longest"]]
    checks.check_sources(spec.signatures, kinds[: len(survey)], lists)
    rule = spec.rule(max((found.longest for (found,) in lists), default=0))
    count, elements = (sum(totals[name] for totals in survey) for name in ("total", "size"))
    parts = int(routing.weight(elements, count, rule)) // budget + 1
    slices = tasks.ENTRY_BYTES * routing.key_count(elements, count, rule) // budget + 1
    is_text = kinds[0].name == "VARCHAR"
    return Table(rows, spec, rule, is_text, _precedence(sides), elements, parts, slices)
