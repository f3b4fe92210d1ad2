"""The matches to look at: those of a result, or those of a search that is run for the purpose."""

import os
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from .. import defaults
from ..columns.arguments import fraction
from ..errors import MinhashError
from ..queries import calls
from ..queries.quoting import literal
from ..queries.relations import add_relation
from ..queries.staging import Staged
from .in_memory import frame_of
from .inputs import as_arrow
from .running import Search


class Shape(NamedTuple):
    """The columns of one kind of result, and how its rows are named."""

    ids: tuple[str, str]
    score: str
    texts: tuple[str, str]
    labels: tuple[str, str]
    reading: defaults.Reading = defaults.FINDING


_SIDES = ("left_id", "right_id")
_PAIRS = Shape(("id_a", "id_b"), "similarity", ("text_a", "text_b"), ("id", "id"))
_JOINED = Shape(_SIDES, "similarity", ("left_text", "right_text"), ("left", "right"))
_DROPS = Shape(
    ("id", "duplicate_of"),
    "similarity",
    ("text", "kept_text"),
    ("dropped", "kept"),
    defaults.REMOVING,
)
_SHAPES = [
    _PAIRS,
    _DROPS,
    # A join looks like a link, to which case and accents make no difference.
    _JOINED._replace(reading=defaults.FINDING._replace(normalize=True)),
    _JOINED._replace(score="containment", reading=defaults.CONTAINING),
    Shape(("id", "neighbor"), "similarity", ("text", "neighbor_text"), ("id", "neighbor")),
]
LOOKING = {
    "data": "A result of pairs, join, duplicates, nearest, neighbors, link or contained. Or, with "
    "`column`, a table of any kind that they take.",
    "column": "The column, or list of columns, to search. Leave it out for a result.",
}
_FOR_RESULTS = {"data", "threshold", "tokenizer", "normalize", "n", "ax", "progress"}


class Matches(NamedTuple):
    """`table` has a, b and score; and text_a, text_b and in_against where they are known."""

    shape: Shape
    table: str
    texts_in: Staged | None = None  # where texts are looked up, if there are too many to carry


def _columns(shape: Shape, names: list[Any]) -> dict[int, str]:
    own = [*shape.ids, shape.score, *shape.texts, "in_against"]
    ours = ["a", "b", "score", "text_a", "text_b", "in_against"]
    return {names.index(name): to for name, to in zip(own, ours, strict=True) if name in names}


def _of_result(search: Search) -> Matches:
    data, workspace, threshold = search.given["data"], search.workspace, search.given["threshold"]
    if isinstance(data, str | os.PathLike):
        raise MinhashError(f"a path needs the column to compare, got only {os.fspath(data)!r}")
    frame = None if isinstance(data, duckdb.DuckDBPyRelation) else frame_of(data)
    names = data.columns if frame is None else frame.names
    shape = next((s for s in _SHAPES if {*s.ids, s.score} <= set(names)), None)
    if shape is None:
        raise MinhashError(
            "without a column to compare, data must be a result of pairs, join, duplicates, "
            f"nearest, neighbors, link or contained, got the columns {', '.join(map(repr, names))}"
        )
    if "rank" in names:
        shape = shape._replace(reading=defaults.FINDING)
    for name, value in search.given.items():
        if name not in _FOR_RESULTS and value is not None and value is not False:
            raise MinhashError(f"{name} needs a table and a column to search, got a result")
    columns = _columns(shape, names)
    if frame is None:
        relation = data.project(", ".join(f"#{i + 1}" for i in columns))
        stored = add_relation(workspace, relation, dict(enumerate(columns.values())))
    else:
        arrow = pa.table({name: as_arrow(frame, i, name) for i, name in columns.items()})
        stored = workspace.add_arrow(arrow)
    table = f"(SELECT * REPLACE (score::DOUBLE AS score) FROM {stored})"
    if threshold is not None:
        table = f"(FROM {table} WHERE score >= {literal(fraction('threshold', threshold))})"
    return Matches(shape, table)


def matches(search: Search, dropped: bool = False) -> Matches:
    """Without a column, the data is a result. With one, it is searched as `pairs` or `dedup` do."""
    if search.given["column"] is None:
        return _of_result(search)
    table = search.table()
    if not dropped:
        found = calls.call("lsh_self_join", [table], search.options)
        return Matches(_PAIRS, f"(FROM {found} AS every(a, b, score))", table)
    against = search.against()
    found = calls.duplicates(table, search.options, True, against)
    names = f"a, b, score{', in_against' if against else ''}, text_a, text_b"
    return Matches(_DROPS, f"(FROM ({found}) AS every({names}))")
