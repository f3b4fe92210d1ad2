"""The joins as functions of DataFrames.

Columns are given by name. `within` names a column, or a list of them, whose values must be equal
for two rows to match. The other options are those of the macros. A call hashes and checks its
input at once, and gives back a lazy DataFrame in no order.
"""

from pyspark.sql import DataFrame

from ..defaults import RECALL, THRESHOLD
from ..errors import blaming
from ..joins.spec import resolve
from . import columns, results, storage
from .table import Side, Within, check, read

_AGAINST_ID = "id in against"


def _with(side: Side, against: DataFrame | None) -> list[Side]:
    return [side] if against is None else [side, Side(against, side.column, side.id)]


def pairs(
    data: DataFrame,
    column: str,
    *,
    id: str,
    threshold: float = THRESHOLD,
    recall: float = RECALL,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: Within = None,
    signatures: bool | None = None,
    normalize: bool | None = None,
    with_text: bool = False,
) -> DataFrame:
    """Each pair of similar rows once: id_a, id_b, similarity.

    `with_text` adds text_a and text_b.
    """
    given = locals()
    with blaming("pairs"):
        table = read([Side(data, column, id)], within, resolve(given), with_text)
    found = results.pairs(table)
    return results.with_texts(found, table, "text_a", "text_b") if with_text else found


def join(
    left: DataFrame,
    right: DataFrame,
    column: str,
    right_column: str | None = None,
    *,
    id: str,
    right_id: str | None = None,
    top: int | None = None,
    threshold: float = THRESHOLD,
    recall: float = RECALL,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: Within = None,
    signatures: bool | None = None,
    normalize: bool | None = None,
    with_text: bool = False,
) -> DataFrame:
    """Similar rows of two tables, or each left row's `top` best: left_id, right_id, similarity.

    `with_text` adds left_text and right_text.
    """
    given = locals()
    sides = [Side(left, column, id), Side(right, right_column or column, right_id or id)]
    with blaming("join"):
        table = read(sides, within, resolve(given), with_text)
    found = results.joined(table)
    return results.with_texts(found, table, "left_text", "right_text") if with_text else found


def clusters(
    data: DataFrame,
    column: str,
    *,
    id: str,
    threshold: float = THRESHOLD,
    recall: float = RECALL,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: Within = None,
    signatures: bool | None = None,
    normalize: bool | None = None,
) -> DataFrame:
    """The connected components of the pairs, for every row: id, cluster (its lowest id), size."""
    given = locals()
    with blaming("clusters"):
        return results.clusters(read([Side(data, column, id)], within, resolve(given)))


def duplicates(
    data: DataFrame,
    column: str,
    *,
    id: str,
    keep_max: str | None = None,
    keep_min: str | None = None,
    against: DataFrame | None = None,
    passage: int | None = None,
    threshold: float = THRESHOLD,
    recall: float = RECALL,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: Within = None,
    signatures: bool | None = None,
    normalize: bool | None = None,
    with_text: bool = False,
) -> DataFrame:
    """The rows to drop, each with a kept row that matches it: id, duplicate_of, similarity.

    The rows of `against` come first and all stay; with it there is a column in_against.
    `with_text` adds text and kept_text.
    """
    given = locals()
    with blaming("duplicates"):
        sides = _with(Side(data, column, id, keep_max, keep_min), against)
        table = read(sides, within, resolve(given, removing=True), with_text, _AGAINST_ID)
        found = results.dropped(table, against is not None)
    return results.with_texts(found, table, "text", "kept_text") if with_text else found


def dedup(
    data: DataFrame,
    column: str,
    *,
    id: str,
    keep_max: str | None = None,
    keep_min: str | None = None,
    against: DataFrame | None = None,
    passage: int | None = None,
    threshold: float = THRESHOLD,
    recall: float = RECALL,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: Within = None,
    signatures: bool | None = None,
    normalize: bool | None = None,
) -> DataFrame:
    """The rows that stay. A row goes only if an earlier row that stays matches it."""
    given = locals()
    with blaming("dedup"):
        spec = resolve(given, removing=True)
        check(Side(data, column, id), spec)
        # Read once: a sample, or ids made on the fly, might not be the same a second time.
        data = storage.keep(data)
        sides = _with(Side(data, column, id, keep_max, keep_min), against)
        table = read(sides, within, spec, right_id=_AGAINST_ID)
        gone = table.lookup(results.dropped(table, against is not None).select("id"))
    return data.join(gone, columns.named(data, "id", id) == gone["id"], "left_anti")
