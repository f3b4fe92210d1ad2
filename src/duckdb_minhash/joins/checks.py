"""The slips that only a join's input can reveal."""

from typing import Any, NamedTuple

import numpy as np

from ..columns import arrays
from ..columns.signatures import check_lengths
from ..columns.sql_types import SqlType, check_comparable
from ..errors import Advice, MinhashError
from ..kernels import ragged

_NUMBER_THE_ROWS = Advice(
    "use a key column, or number the rows with row_number() OVER ()",
    *["use a key column, or give none to number the rows"] * 2,
)
SAY_WHICH = Advice(
    *(
        f"write {yes} if it is, or {no} if the lists are sets"
        for yes, no in (
            ("signatures := true", "signatures := false"),
            ("signatures=True", "signatures=False"),
            ("--signatures", "--no-signatures"),
        )
    )
)


class Lists(NamedTuple):
    """What the non-empty lists of integers in a source look like."""

    shortest: int
    longest: int
    wide: int  # how many more of their values exceed 2^32 in size than not


def list_shapes(
    source: Any, kind: SqlType, signatures: bool | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's length and `wide`; zeros if the source could not hold signatures."""
    if kind.name != "LIST" or not (signatures or kind.element.name == "BIGINT"):
        return (np.zeros(len(source), np.int64),) * 2
    values, offsets = arrays.items(arrays.plain(source))
    lengths = np.diff(offsets)
    if signatures is not None:
        return lengths, lengths
    huge = (arrays.numbers(values, np.uint64) + np.uint64(2**32) > 2**33) & arrays.valid(values)
    return lengths, 2 * np.diff(ragged.offsets_of(huge)[offsets]) - lengths


def check_sources(signatures: bool | None, kinds: list[SqlType], lists: list[list[Lists]]) -> None:
    """Take, for each table that has rows, the type of its source and the Lists of its batches."""
    for batches in [sum(lists, [])] if signatures else lists:
        shortest = min((batch.shortest for batch in batches), default=0)
        longest = max((batch.longest for batch in batches), default=0)
        if signatures:
            check_lengths(shortest, longest)
        elif signatures is None and shortest == longest and sum(x.wide for x in batches) > 0:
            raise MinhashError(
                f"source looks like signatures (lists of {longest} huge BIGINTs)", SAY_WHICH
            )
    if len(kinds) == 2 and not signatures:
        check_comparable(*kinds)


def _texts_in(kind: SqlType) -> int:
    return (kind.name == "VARCHAR") + sum(map(_texts_in, kind.children))


def check_scopes(a: SqlType, b: SqlType) -> None:
    """An engine would compare a number with a text by one's spelling, so 5 would miss '5.0'."""
    if _texts_in(a) != _texts_in(b):
        raise MinhashError(
            f"within must be text on both sides or on neither, got {a} and {b}; cast it to one type"
        )


def refuse_id(name: str, value: Any, count: int) -> None:
    """Raise the error for an id that `count` rows have; None stands for NULL."""
    rule = "cannot be NULL, got NULL" if value is None else f"must be unique, got {value}"
    raise MinhashError(f"{name} {rule} in {count} rows", _NUMBER_THE_ROWS)


def check_ids(name: str, ids: np.ndarray, nulls: int) -> None:
    """For ids that are integers."""
    if nulls:
        refuse_id(name, None, nulls)
    if not (ids[1:] > ids[:-1]).all():
        ids = np.sort(ids)
        for value in ids[1:][ids[1:] == ids[:-1]][:1]:
            refuse_id(name, value, int((ids == value).sum()))
