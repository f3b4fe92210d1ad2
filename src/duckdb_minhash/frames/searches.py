"""Finding similar rows by LSH. Each function gives back the kind of table that it was given."""

from __future__ import annotations  # help() then shows the types as they are written

from collections.abc import Hashable
from typing import Any

from .. import defaults
from ..queries import calls
from ..queries.staging import Columns
from .arguments import documented, reading
from .running import searching

_FINDING = reading(defaults.FINDING)


@documented(**_FINDING)
def pairs(
    data: Any,
    column: Columns,
    *,
    id: Hashable = None,
    within: Columns = None,
    with_text: bool = False,
    threshold: float = defaults.THRESHOLD,
    recall: float = defaults.RECALL,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    normalize: bool | None = None,
    signatures: bool | None = None,
    progress: bool = True,
) -> Any:
    """Each pair of similar rows once, ordered by id: id_a, id_b, similarity.

    `with_text` adds text_a and text_b.
    """
    with searching("pairs", locals()) as search:
        return search.result(calls.pairs(search.table(), search.options, with_text))


@documented(
    **_FINDING,
    top="How many of each left row's matches to keep. For the best at any similarity, see nearest.",
)
def join(
    left: Any,
    right: Any,
    column: Columns,
    right_column: Columns = None,
    *,
    id: Hashable = None,
    right_id: Hashable = None,
    within: Columns = None,
    top: int | None = None,
    with_text: bool = False,
    threshold: float = defaults.THRESHOLD,
    recall: float = defaults.RECALL,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    normalize: bool | None = None,
    signatures: bool | None = None,
    progress: bool = True,
) -> Any:
    """The similar rows of two tables, each left row's best first: left_id, right_id, similarity.

    `with_text` adds left_text and right_text.
    """
    with searching("join", locals()) as search:
        sides = search.table("left"), search.other("right")
        return search.result(calls.join(*sides, search.options, top, with_text))


@documented(**_FINDING)
def clusters(
    data: Any,
    column: Columns,
    *,
    id: Hashable = None,
    within: Columns = None,
    threshold: float = defaults.THRESHOLD,
    recall: float = defaults.RECALL,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    normalize: bool | None = None,
    signatures: bool | None = None,
    progress: bool = True,
) -> Any:
    """One row for each input row, in order: id, cluster (its lowest id), size.

    A pandas result has the input's index, so its columns can be assigned to the input.
    """
    with searching("clusters", locals()) as search:
        table = search.table()
        found = search.result(calls.clusters(table, search.options))
        return found if table.frame is None else table.frame.aligned(found)


@documented(**_FINDING)
def profile(
    data: Any,
    column: Columns,
    *,
    within: Columns = None,
    sample: int = defaults.SAMPLE,
    threshold: float = defaults.THRESHOLD,
    recall: float = defaults.RECALL,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    normalize: bool | None = None,
    signatures: bool | None = None,
    progress: bool = True,
) -> Any:
    """One row on what `pairs` would meet, with the columns of lsh_profile."""
    with searching("profile", locals()) as search:
        return search.result(calls.profile(search.table(), search.options, sample))
