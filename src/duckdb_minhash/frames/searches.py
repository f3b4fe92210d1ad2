"""The macros as functions of a pandas or Polars frame, an Arrow table, a relation or a path.

Each gives back the kind that it was given, and a relation for a path. Columns are given by name.
Without `id`, a row's id is its position, from 0. `within` names a column, or a list of them, whose
values must be equal for two rows to match. The other options are those of the macros.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Unpack

import numpy as np

from ..errors import blaming
from ..queries import calls
from ..queries.calls import Options
from ..queries.staging import Roles, Staged
from ..queries.workspace import Workspace, for_relations, private, unwrapping
from .inputs import gives_relation, stage

Within = Hashable | list[Hashable]


@contextmanager
def searching(function: str, *inputs: Any) -> Iterator[Workspace]:
    """A workspace that suits the inputs, in which errors carry the function's name."""
    chosen = for_relations(list(inputs)) if gives_relation(inputs[0]) else private()
    with blaming(function), unwrapping(), chosen as workspace, workspace.interruptible():
        yield workspace


def _result(workspace: Workspace, table: Staged, select: str, columns: str = "*") -> Any:
    if table.frame is not None:
        return table.frame.like(workspace.sql(select).to_arrow_table())
    # Stored, since a relation runs its query again at every use.
    return workspace.sql(f"SELECT {columns} FROM {workspace.create('TABLE', select, lasting=True)}")


def pairs(
    data: Any,
    column: Hashable,
    *,
    id: Hashable = None,
    within: Within = None,
    with_text: bool = False,
    **options: Unpack[Options],
) -> Any:
    """Each pair of similar rows once, ordered by id: id_a, id_b, similarity.

    `with_text` adds text_a and text_b.
    """
    with searching("pairs", data) as workspace:
        table = stage(workspace, data, Roles(column, id, within))
        return _result(workspace, table, calls.pairs(table, options, with_text))


def join(
    left: Any,
    right: Any,
    column: Hashable,
    right_column: Hashable = None,
    *,
    id: Hashable = None,
    right_id: Hashable = None,
    within: Within = None,
    top: int | None = None,
    with_text: bool = False,
    **options: Unpack[Options],
) -> Any:
    """The similar rows of two tables, each left row's best first: left_id, right_id, similarity.

    `column` and `id` name columns of both tables, unless `right_column` or `right_id` is given.
    `top` keeps the best few for each left row. `with_text` adds left_text and right_text.
    The result is of the same kind as `left`.
    """
    right_column = column if right_column is None else right_column
    right_id = id if right_id is None else right_id
    with searching("join", left, right) as workspace:
        first = stage(workspace, left, Roles(column, id, within))
        with blaming("in right (see right_column and right_id)"):
            second = stage(workspace, right, Roles(right_column, right_id, within))
        return _result(workspace, first, calls.join(first, second, options, top, with_text))


def duplicates(
    data: Any,
    column: Hashable,
    *,
    id: Hashable = None,
    within: Within = None,
    keep_max: Hashable = None,
    keep_min: Hashable = None,
    with_text: bool = False,
    **options: Unpack[Options],
) -> Any:
    """The rows that `dedup` drops, ordered by id: id, duplicate_of, similarity.

    `with_text` adds text and kept_text.
    """
    with searching("duplicates", data) as workspace:
        table = stage(workspace, data, Roles(column, id, within, keep_max, keep_min))
        return _result(workspace, table, calls.duplicates(table, options, with_text))


def dedup(
    data: Any,
    column: Hashable,
    *,
    id: Hashable = None,
    within: Within = None,
    keep_max: Hashable = None,
    keep_min: Hashable = None,
    **options: Unpack[Options],
) -> Any:
    """The rows that stay, with their order, their types and a pandas index.

    A row goes only if it matches one that stays and comes first: by highest `keep_max`, then
    lowest `keep_min`, missing values last, then lowest id. Rows without tokens always stay.
    """
    with searching("dedup", data) as workspace:
        table = stage(workspace, data, Roles(column, id, within, keep_max, keep_min), whole=True)
        dropped = calls.dropped_positions(table, options)
        if table.frame is None:
            kept = calls.survivors(table, workspace.create("TABLE", dropped))
            return _result(workspace, table, kept, calls.users_names(table))
        stays = np.ones(len(table.frame.data), bool)
        stays[workspace.sql(dropped).fetchnumpy()["dropped"]] = False
        return table.frame.where(stays)


def clusters(
    data: Any,
    column: Hashable,
    *,
    id: Hashable = None,
    within: Within = None,
    **options: Unpack[Options],
) -> Any:
    """One row for each input row, in order: id, cluster (its lowest id), size.

    A pandas result has the input's index, so its columns can be assigned to the input.
    """
    with searching("clusters", data) as workspace:
        table = stage(workspace, data, Roles(column, id, within))
        found = _result(workspace, table, calls.clusters(table, options))
        return found if table.frame is None else table.frame.aligned(found)


def profile(
    data: Any,
    column: Hashable,
    *,
    within: Within = None,
    sample: int | None = None,
    **options: Unpack[Options],
) -> Any:
    """One row on what `pairs` would meet, with the columns of lsh_profile."""
    with searching("profile", data) as workspace:
        table = stage(workspace, data, Roles(column, None, within))
        return _result(workspace, table, calls.profile(table, options, sample))
