"""Pictures to choose a threshold by. They need matplotlib, from the `plot` extra."""

from __future__ import annotations  # help() then shows the types as they are written

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from .. import defaults
from ..columns.arguments import fraction, signature_length
from ..errors import MinhashError, blaming
from ..joins import layout
from ..kernels.sketch.estimates import MAX_K
from ..queries import calls
from ..queries.staging import Columns
from .arguments import documented, reading
from .matches import LOOKING, matches
from .running import searching

_BINS = 50  # from 0 to 1
_LOWEST = 0.5  # where the search of a table starts
_THRESHOLDS = tuple(round(step / 20, 2) for step in range(round(20 * _LOWEST), 21))


def _axes(ax: Any) -> Any:
    if ax is None:
        try:
            from matplotlib import pyplot
        except ImportError as error:
            raise ImportError("plots need matplotlib: pip install matplotlib") from error
        ax = pyplot.subplots(figsize=(7, 4), layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    return ax


@documented(
    recall="The least chance that a pair at the threshold is compared.",
    num_perm="The signatures' length, within which the layout is chosen.",
)
def plot_bands(
    threshold: float = defaults.THRESHOLD,
    *,
    recall: float = defaults.RECALL,
    bands: int | None = None,
    rows: int | None = None,
    num_perm: int = MAX_K,
    ax: Any = None,
) -> Any:
    """Draw the chance that a pair is compared, against its similarity. Returns the Axes.

    The layout is the one that the macros choose.
    """
    with blaming("plot_bands"):
        k = signature_length(num_perm, "num_perm")
        chosen = layout.choose(threshold, recall, bands, rows, k)
    ax = _axes(ax)
    similarities = np.linspace(0, 1, 201)
    chance = layout.probability(threshold, *chosen)
    label = f"{chosen.bands} bands of {chosen.rows}: {chance:.2%} at {threshold:g}"
    (curve,) = ax.plot(similarities, layout.probability(similarities, *chosen), label=label)
    ax.plot([threshold] * 2, [0, chance], ":o", markevery=[1], color=curve.get_color())
    ax.set(xlim=(0, 1.01), ylim=(0, 1.04), title="Chance that a pair shares a band")
    ax.set(xlabel="Jaccard similarity", ylabel="Chance of being compared")
    ax.legend(loc="best")
    return ax


@documented(
    **LOOKING, threshold=f"Where the histogram starts. By default {_LOWEST}, or all of a result."
)
def plot_similarities(
    data: Any,
    column: Columns = None,
    *,
    within: Columns = None,
    ax: Any = None,
    threshold: float | None = None,
    recall: float | None = None,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    normalize: bool | None = None,
    signatures: bool | None = None,
    progress: bool = True,
) -> Any:
    """Draw a histogram of a result's similarities, or of those that `pairs` finds in a column.

    Returns the Axes. For the similarities that `dedup` sees, pass the result of `duplicates`.
    """
    if threshold is None and column is not None:
        threshold = _LOWEST
    with searching("plot_similarities", locals()) as search:
        found = matches(search)
        # The nudge keeps 0.58, which is a little less in binary, in the bin that starts there.
        place = f"if(score IS NULL, -1, least(floor(score * {_BINS} + 1e-9), {_BINS - 1}))"
        counts = dict(
            search.workspace.sql(
                f"SELECT {place} AS bin, count(*) FROM {found.table} GROUP BY bin ORDER BY bin ASC"
            ).fetchall()
        )
    unlinked, ax = counts.pop(-1, 0), _axes(ax)
    ax.bar([n / _BINS for n in counts], [*counts.values()], 1 / _BINS, align="edge", ec="white")
    if (highest := max(counts.values(), default=1)) > 100:  # copies would dwarf the rest
        ax.set(yscale="log", ylim=(0.5, None))
    else:
        ax.set(ylim=(0, highest * 1.05))
        ax.yaxis.get_major_locator().set_params(integer=True)
    score, total = found.shape.score, sum(counts.values())
    if threshold is None:
        start = min([*counts, _BINS * 0.9]) // 5 * 5
        title = f"Pairs: {total:,}" + (
            f". Rows without a partner: {unlinked:,}" if unlinked else ""
        )
    else:
        start = min(np.floor(threshold * _BINS + 1e-9), _BINS - 1)
        title = f"Pairs with a {score} of {threshold:g} or more: {total:,}"
    ax.set(xlim=(start / _BINS, 1), title=title, ylabel="Pairs")
    ax.set_xlabel(score.capitalize() if column is None else "Jaccard similarity")
    return ax


@documented(**reading(defaults.REMOVING), thresholds="Those to try. Each takes one run of `dedup`.")
def plot_dropped(
    data: Any,
    column: Columns,
    *,
    thresholds: Iterable[float] = _THRESHOLDS,
    id: Hashable = None,
    within: Columns = None,
    keep_max: Hashable = None,
    keep_min: Hashable = None,
    against: Any = None,
    against_column: Columns = None,
    against_id: Hashable = None,
    passage: int | None = None,
    ax: Any = None,
    recall: float = defaults.RECALL,
    tokenizer: str | None = None,
    ngram: int | None = None,
    normalize: bool | None = None,
    signatures: bool | None = None,
    progress: bool = True,
) -> Any:
    """Draw how many rows `dedup` drops at each threshold. Returns the Axes."""
    with searching("plot_dropped", locals()) as search:
        given = thresholds if isinstance(thresholds, Iterable) else [thresholds]
        if not (tried := sorted({fraction("a threshold", value) for value in given})):
            raise MinhashError("thresholds must hold at least one, got none")
        table, stored = search.table(), search.against()
        counts: list[int] = []
        for threshold in tried:
            dropped = calls.dropped_positions(
                table, search.options | {"threshold": threshold}, stored
            )
            counts += search.workspace.row(f"SELECT count(*) FROM ({dropped})")
        (total,) = search.workspace.row(f"SELECT count(*) FROM {table.view}")
    ax = _axes(ax)
    (curve,) = ax.plot(tried, counts, "-o", clip_on=False)
    for point in zip(tried, counts, strict=True) if len(tried) <= len(_THRESHOLDS) else ():
        place = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center"}
        ax.annotate(f"{point[1]:,}", point, **place, size="small", color=curve.get_color())
    ax.set(xlabel="Threshold", ylabel="Rows dropped", title=f"Rows that dedup drops, of {total:,}")
    ax.set_ylim(0, max(max(counts) * 1.15, ax.get_ylim()[1], 1))
    ax.yaxis.get_major_locator().set_params(integer=True)
    ax.yaxis.set_major_formatter("{x:,.0f}")
    return ax
