"""Choosing bands and rows from the probability curve."""

import functools
import math
from typing import Any

import numpy as np

from ..columns.arguments import fraction, show, signature_length
from ..errors import MinhashError
from ..kernels.join.rule import Layout
from ..kernels.sketch.estimates import MAX_K

_USUAL_K = 128
_MOST_ROWS = 12  # more would barely thin the candidates further, and every position costs time


def probability(similarity: Any, bands: Any, rows: Any) -> Any:
    """The chance that two sets of this similarity share a band."""
    with np.errstate(divide="ignore"):
        return 0.0 - np.expm1(bands * np.log1p(-(similarity**rows)))


def _fewest_bands(threshold: float, recall: float, rows: int, k: int) -> int | None:
    counts = np.arange(1, k // rows + 1)
    enough = counts[probability(threshold, counts, rows) >= recall]
    return int(enough[0]) if enough.size and (recall < 1 or threshold == 1) else None


@functools.lru_cache(256)
def plan(threshold: float, recall: float, k: int = MAX_K) -> Layout:
    """The most selective layout of up to k positions that reaches `recall` at `threshold`.

    It stays within 128 positions unless that would leave one row a band, which makes any shared
    element a likely candidate. Where they fit, it adds one band in eight: misses come in clumps,
    when two groups of copies miss each other, and one run should meet the recall too.
    """
    choices = [(rows, min(k, _USUAL_K)) for rows in range(_MOST_ROWS, 1, -1)] + [(2, k), (1, k)]
    for rows, room in choices:
        if bands := _fewest_bands(threshold, recall, rows, room):
            return Layout(min(bands + bands // 8, room // rows), rows)
    best = min(math.floor(probability(threshold, k, 1) * 1e6), 999_999) / 1e6
    raise MinhashError(
        f"recall {show(recall)} is out of reach at threshold {show(threshold)} with {k} positions; "
        f"up to {best:.6f} is reachable, or raise the threshold"
    )


def choose(threshold: Any, recall: Any, bands: Any, rows: Any, k: int = MAX_K) -> Layout:
    """The layout that the user set by hand, or else the one that `recall` calls for."""
    threshold, recall = fraction("threshold", threshold), fraction("recall", recall)
    if bands is None and rows is None:
        return plan(threshold, recall, k)
    if bands is None or rows is None:
        raise MinhashError(
            f"give both bands and rows or neither, got bands {show(bands)} and rows {show(rows)}"
        )
    layout = Layout(signature_length(bands, "bands"), signature_length(rows, "rows"))
    if layout.k > k:
        raise MinhashError(f"bands * rows must be at most {k}, got {layout.bands} * {layout.rows}")
    return layout
