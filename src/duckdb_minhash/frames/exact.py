"""The exact searches on tables of any kind. Rows that share no element never match."""

from __future__ import annotations  # help() then shows the types as they are written

from collections.abc import Hashable
from typing import Any

from .. import defaults
from ..queries import calls
from ..queries.staging import Columns
from .arguments import documented, reading
from .running import searching

_NEAREST = reading(defaults.FINDING) | {"threshold": "The least similarity, if there is to be one."}


@documented(**_NEAREST)
def nearest(
    left: Any,
    right: Any,
    column: Columns,
    right_column: Columns = None,
    *,
    id: Hashable = None,
    right_id: Hashable = None,
    within: Columns = None,
    top: int = defaults.NEAREST_TOP,
    with_text: bool = False,
    threshold: float | None = None,
    measure: str = defaults.NEAREST_MEASURE,
    tokenizer: str | None = None,
    ngram: int | None = None,
    normalize: bool | None = None,
    progress: bool = True,
) -> Any:
    """The most similar right rows for each left row: left_id, right_id, similarity, rank.

    Ties go to the lower right id. `with_text` adds left_text and right_text.
    """
    with searching("nearest", locals()) as search:
        sides = search.table("left"), search.other("right")
        return search.result(calls.nearest(*sides, search.options, with_text))


@documented(**_NEAREST)
def neighbors(
    data: Any,
    column: Columns,
    *,
    id: Hashable = None,
    within: Columns = None,
    top: int = defaults.NEIGHBORS_TOP,
    with_text: bool = False,
    threshold: float | None = None,
    measure: str = defaults.NEAREST_MEASURE,
    tokenizer: str | None = None,
    ngram: int | None = None,
    normalize: bool | None = None,
    progress: bool = True,
) -> Any:
    """The most similar other rows for each row: id, neighbor, similarity, rank.

    Ties go to the lower id. `with_text` adds text and neighbor_text.
    """
    with searching("neighbors", locals()) as search:
        return search.result(calls.neighbors(search.table(), search.options, with_text))


@documented(**reading(defaults.LINKING))
def link(
    left: Any,
    right: Any,
    column: Columns,
    right_column: Columns = None,
    *,
    id: Hashable = None,
    right_id: Hashable = None,
    within: Columns = None,
    with_text: bool = False,
    threshold: float = defaults.LINK_THRESHOLD,
    measure: str = defaults.LINK_MEASURE,
    tokenizer: str | None = None,
    ngram: int | None = None,
    normalize: bool | None = None,
    progress: bool = True,
) -> Any:
    """Match two tables one to one, the best pairs first: left_id, right_id, similarity.

    Every row of both appears once, with missing values if it has no partner: the left rows by id,
    then the right rows that are left over. `with_text` adds left_text and right_text.
    """
    with searching("link", locals()) as search:
        sides = search.table("left"), search.other("right")
        return search.result(calls.link(*sides, search.options, with_text))


@documented(
    **reading(defaults.CONTAINING),
    threshold="The least share of a left set that is in a right one.",
)
def contained(
    left: Any,
    right: Any,
    column: Columns,
    right_column: Columns = None,
    *,
    id: Hashable = None,
    right_id: Hashable = None,
    within: Columns = None,
    with_text: bool = False,
    threshold: float = defaults.CONTAINED_THRESHOLD,
    tokenizer: str | None = None,
    ngram: int | None = None,
    normalize: bool | None = None,
    progress: bool = True,
) -> Any:
    """The right rows that hold much of a left row: left_id, right_id, containment.

    So `left` has the short texts, and `right` the long ones. `with_text` adds left_text and
    right_text.
    """
    with searching("contained", locals()) as search:
        sides = search.table("left"), search.other("right")
        return search.result(calls.contained(*sides, search.options, with_text))
