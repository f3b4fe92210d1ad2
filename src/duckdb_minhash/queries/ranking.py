"""Ordering the values of a file that has no types: 10 comes after 9, and April after March."""

from ..errors import MinhashError
from .workspace import Workspace


def as_id(workspace: Workspace, table: str, column: str) -> str:
    """The column as numbers, if that changes how none of them is written; 007 keeps it text."""
    for kind in ("BIGINT", "DECIMAL(18, 1)"):  # whole numbers that were once floats end in .0
        number = f"TRY_CAST({column} AS {kind})"
        changed = f"FROM {table} WHERE {number}::VARCHAR IS DISTINCT FROM {column}"
        if not workspace.sql(f"SELECT 1 {changed} LIMIT 1").fetchall():
            return number
    return column


def as_rank(workspace: Workspace, table: str, column: str, name: str) -> str:
    """The column as numbers, as times, or as text without digits. Other text has no sure order."""
    text = f"nullif(trim({column}), '')"
    readings = {
        f"TRY_CAST({text} AS HUGEINT)": r"[+-]?\d+",
        f"TRY_CAST({text} AS DOUBLE)": r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?",
        f"TRY_CAST({text} AS TIMESTAMPTZ)": r"\d{4}[-/].*",
        text: r"\D*",
    }
    misfits = []
    for reading, pattern in readings.items():
        fits = f"regexp_full_match({text}, '{pattern}') AND {reading} IS NOT NULL"
        count, example = workspace.row(
            f"SELECT count(*), min({text}) FROM {table} WHERE {text} IS NOT NULL AND NOT ({fits})"
        )
        if not count:
            return reading
        misfits.append((count, example))
    raise MinhashError(
        f"to rank rows by {name!r}, its values must all be numbers such as 1234.5, or all dates or "
        f"times such as 2026-03-31 14:00:00, or all be without digits, got {min(misfits)[1]!r}"
    )
