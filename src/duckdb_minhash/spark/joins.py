"""The joins as functions of DataFrames.

Columns are given by name. `within` names a column, or a list of them, whose values must be equal
for two rows to match. The other options are those of the macros. A call hashes and checks its
input at once, and gives back a lazy DataFrame in no order.
"""

from pyspark.sql import DataFrame

from ..errors import blaming
from ..joins.spec import JoinOptions
from . import columns, results, storage
from .table import Side, Within, check, read


def pairs(
    data: DataFrame,
    column: str,
    *,
    id: str,
    threshold: float = 0.8,
    recall: float = 0.99,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: Within = None,
    signatures: bool | None = None,
    with_text: bool = False,
) -> DataFrame:
    """Each pair of similar rows once: id_a, id_b, similarity.

    `with_text` adds text_a and text_b.
    """
    options = JoinOptions(threshold, recall, bands, rows, tokenizer, ngram, signatures)
    with blaming("pairs"):
        table = read([Side(data, column, id)], within, options, with_text)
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
    threshold: float = 0.8,
    recall: float = 0.99,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: Within = None,
    signatures: bool | None = None,
    with_text: bool = False,
) -> DataFrame:
    """Similar rows of two tables, or each left row's `top` best: left_id, right_id, similarity.

    `with_text` adds left_text and right_text.
    """
    options = JoinOptions(threshold, recall, bands, rows, tokenizer, ngram, signatures, top)
    sides = [Side(left, column, id), Side(right, right_column or column, right_id or id)]
    with blaming("join"):
        table = read(sides, within, options, with_text)
    found = results.joined(table)
    return results.with_texts(found, table, "left_text", "right_text") if with_text else found


def clusters(
    data: DataFrame,
    column: str,
    *,
    id: str,
    threshold: float = 0.8,
    recall: float = 0.99,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: Within = None,
    signatures: bool | None = None,
) -> DataFrame:
    """The connected components of the pairs, for every row: id, cluster (its lowest id), size."""
    options = JoinOptions(threshold, recall, bands, rows, tokenizer, ngram, signatures)
    with blaming("clusters"):
        return results.clusters(read([Side(data, column, id)], within, options))


def duplicates(
    data: DataFrame,
    column: str,
    *,
    id: str,
    keep_max: str | None = None,
    keep_min: str | None = None,
    threshold: float = 0.8,
    recall: float = 0.99,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: Within = None,
    signatures: bool | None = None,
    with_text: bool = False,
) -> DataFrame:
    """The rows to drop, each with a kept row that matches it: id, duplicate_of, similarity.

    `with_text` adds text and kept_text.
    """
    options = JoinOptions(
        threshold, recall, bands, rows, tokenizer, ngram, signatures, removing=True
    )
    with blaming("duplicates"):
        table = read([Side(data, column, id, keep_max, keep_min)], within, options, with_text)
        found = results.dropped(table)
    return results.with_texts(found, table, "text", "kept_text") if with_text else found


def dedup(
    data: DataFrame,
    column: str,
    *,
    id: str,
    keep_max: str | None = None,
    keep_min: str | None = None,
    threshold: float = 0.8,
    recall: float = 0.99,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    within: Within = None,
    signatures: bool | None = None,
) -> DataFrame:
    """The rows that stay. A row goes only if an earlier row that stays matches it."""
    options = JoinOptions(
        threshold, recall, bands, rows, tokenizer, ngram, signatures, removing=True
    )
    with blaming("dedup"):
        check(Side(data, column, id), options)
        # Read once: a sample, or ids made on the fly, might not be the same a second time.
        data = storage.keep(data)
        table = read([Side(data, column, id, keep_max, keep_min)], within, options)
        gone = table.lookup(results.dropped(table).select("id"))
    return data.join(gone, columns.named(data, "id", id) == gone["id"], "left_anti")
