"""Removing near-duplicates from a table of any kind."""

from __future__ import annotations  # help() then shows the types as they are written

from collections.abc import Hashable
from typing import Any

import numpy as np

from .. import defaults
from ..queries import calls
from ..queries.staging import Columns
from .arguments import documented, reading
from .running import searching

_REMOVING = reading(defaults.REMOVING)


@documented(**_REMOVING)
def duplicates(
    data: Any,
    column: Columns,
    *,
    id: Hashable = None,
    within: Columns = None,
    keep_max: Hashable = None,
    keep_min: Hashable = None,
    against: Any = None,
    against_column: Columns = None,
    against_id: Hashable = None,
    passage: int | None = None,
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
    """The rows that `dedup` drops, ordered by id: id, duplicate_of, similarity.

    `against` adds in_against, which is true where duplicate_of is one of its rows. `with_text` adds
    text and kept_text.
    """
    with searching("duplicates", locals()) as search:
        table, stored = search.table(), search.against()
        return search.result(calls.duplicates(table, search.options, with_text, stored))


@documented(**_REMOVING)
def dedup(
    data: Any,
    column: Columns,
    *,
    id: Hashable = None,
    within: Columns = None,
    keep_max: Hashable = None,
    keep_min: Hashable = None,
    against: Any = None,
    against_column: Columns = None,
    against_id: Hashable = None,
    passage: int | None = None,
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
    """The rows that stay, with their order, their types and a pandas index.

    A row goes only for one that stays, reaches the threshold, has every one of its passages and
    comes first: by highest `keep_max`, then lowest `keep_min`, missing values last, then lowest id.
    Rows without tokens always stay.
    """
    with searching("dedup", locals()) as search:
        table, workspace = search.table(whole=True), search.workspace
        dropped = calls.dropped_positions(table, search.options, search.against())
        if table.frame is None:
            kept = calls.survivors(table, workspace.create("TABLE", dropped))
            return search.result(kept, calls.users_names(table))
        stays = np.ones(len(table.frame.data), bool)
        stays[workspace.sql(dropped).fetchnumpy()["dropped"]] = False
        return table.frame.where(stays)
