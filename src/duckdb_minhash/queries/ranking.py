"""Ordering text that stands for something else: 10 comes after 9, and April after March."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import Advice, MinhashError
from .quoting import literal
from .workspace import Workspace

_LOCAL = r"\d{4}[-/]\d\d?[-/]\d\d?(?:[T ]+\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)?"
_ZONE = r"Z|[+-]\d\d(?::?\d\d)?"
_CONVERT = "convert them to numbers or dates first"


def as_id(workspace: Workspace, table: str, column: str) -> str:
    """The column as numbers, if that changes how none of them is written; 007 keeps it text."""
    for kind in ("BIGINT", "UBIGINT", "DECIMAL(18, 1)"):  # whole numbers from floats end in .0
        number = f"TRY_CAST({column} AS {kind})"
        changed = f"FROM {table} WHERE {number}::VARCHAR IS DISTINCT FROM {column}"
        if not workspace.sql(f"SELECT 1 {changed} LIMIT 1").fetchall():
            return number
    return column


def _instant(text: str) -> str:
    """Nanoseconds since 1970. A time without a zone is UTC, whatever the connection's zone is."""

    def part(pattern: str) -> str:
        return f"regexp_extract({text}, '{pattern}', 1)"

    local, zone = f"TRY_CAST({part(f'^({_LOCAL})')} AS TIMESTAMP)", part(f"^{_LOCAL} ?(.*)")
    offset = f"replace(replace({zone}, ':', ''), 'Z', '+00')"
    minutes = f"({offset}[2:3]::INTEGER * 60 + rpad({offset}[4:], 2, '0')::INTEGER)"
    micros = (
        f"CASE WHEN {zone} IN ('', 'UTC') THEN epoch_us({local}) "
        f"WHEN regexp_full_match({zone}, '{_ZONE}') "
        f"THEN epoch_us({local}) - {minutes} * if({zone}[1] = '-', -60000000, 60000000)::BIGINT "
        f"WHEN regexp_full_match({zone}, '[A-Za-z][\\w/+-]+') "
        f"THEN epoch_us(try({text}::TIMESTAMPTZ)) END"
    )
    nanos = part(r"\.\d{6}(\d{1,3})")
    return f"(({micros})::HUGEINT * 1000 + rpad({nanos}, 3, '0')::INTEGER)"


def _readings(text: str) -> list[tuple[str, str]]:
    """Each way to read the text: a pattern that it must have, and what it then stands for."""
    return [
        (r"[+-]?\d+", f"TRY_CAST({text} AS HUGEINT)"),
        (r"[+-]?\d{0,9}(\.\d{0,6})?", f"TRY_CAST({text} AS DOUBLE)"),
        (r"[+-]?\d{0,23}(\.\d{0,15})?", f"TRY_CAST({text} AS DECIMAL(38, 15))"),
        (r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", f"TRY_CAST({text} AS DOUBLE)"),
        (f"{_LOCAL}.*", _instant(text)),
        (r"\d\d?:\d\d(:\d\d(\.\d{1,6})?)?", f"TRY_CAST({text} AS TIME)"),
        (r"\PN*", f"encode({text})"),  # as bytes, which no collation reorders
    ]


def as_rank(
    workspace: Workspace, table: str, column: str, name: str, date_format: str | None = None
) -> str:
    """The column as numbers, as times, or as text without digits. Other text has no sure order.

    If any value is a date in `date_format`, all must be.
    """
    text = f"nullif(trim({column}), '')"
    readings = _readings(text)
    if date_format:
        date = f"try_strptime({text}, {literal(date_format)})"
        if workspace.row(f"SELECT count({date}) FROM {table}")[0]:
            readings = [(".*", date)]
    misfits = []
    for pattern, reading in readings:
        fits = f"CASE WHEN regexp_full_match({text}, '{pattern}') THEN {reading} IS NOT NULL END"
        misfits.append(f"FROM {table} WHERE {text} IS NOT NULL AND ({fits}) IS NOT TRUE")
        if not workspace.sql(f"SELECT 1 {misfits[-1]} LIMIT 1").fetchall():
            return reading
    _, example = min(workspace.row(f"SELECT count(*), min({text}) {rows}") for rows in misfits)
    rule = (
        f"dates written as {date_format!r}"
        if date_format
        else "numbers such as 1234.5, or all dates or times such as 2026-03-31 14:00:00, or all be "
        "without digits"
    )
    raise MinhashError(
        f"to rank rows by {name!r}, its values must all be {rule}, got {example!r}",
        Advice(_CONVERT, _CONVERT, "for other dates, give a --date-format such as %d.%m.%Y"),
    )


def category_ranks(column: pa.ChunkedArray, name: Any) -> pa.ChunkedArray:
    """An ordered dictionary's values as their places in it. Each chunk has its own dictionary."""
    order: Any = max((chunk.dictionary for chunk in column.chunks), key=len, default=None)
    ranks = []
    for chunk in column.chunks:
        places = pc.index_in(chunk.dictionary.drop_null(), order)
        if places.null_count or (np.diff(places.to_numpy()) < 0).any():
            raise MinhashError(
                f"to rank rows by {name!r}, its categories must have one order, got "
                f"{order.to_pylist()[:9]} and {chunk.dictionary.to_pylist()[:9]}"
            )
        ranks.append(pc.index_in(chunk.dictionary, order, skip_nulls=True).take(chunk.indices))
    return pa.chunked_array(ranks, pa.int32())
