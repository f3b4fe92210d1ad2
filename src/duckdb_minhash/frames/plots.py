"""Pictures to choose a threshold by. They need matplotlib, from the `plot` extra."""

from collections.abc import Hashable
from typing import Any, Unpack

import numpy as np

from ..columns.arguments import signature_length
from ..errors import blaming
from ..joins import layout
from ..kernels.sketch.estimates import MAX_K
from ..queries import calls
from ..queries.calls import Options
from ..queries.staging import Roles
from .inputs import stage
from .searches import Within, searching

_BINS = 50  # from 0 to 1


def _axes(ax: Any) -> Any:
    if ax is None:
        try:
            from matplotlib import pyplot
        except ImportError as error:
            raise ImportError("plots need matplotlib: pip install matplotlib") from error
        ax = pyplot.subplots(figsize=(7, 4), layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def plot_bands(
    threshold: float = 0.8,
    *,
    recall: float = 0.99,
    bands: int | None = None,
    rows: int | None = None,
    num_perm: int = MAX_K,
    ax: Any = None,
) -> Any:
    """Draw the chance that a pair is compared, against its similarity. Returns the Axes.

    The layout is the one that the macros choose, within `num_perm` positions.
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


def plot_similarities(
    data: Any,
    column: Hashable,
    *,
    within: Within = None,
    ax: Any = None,
    **options: Unpack[Options],
) -> Any:
    """Draw a histogram of the similarities that `pairs` finds. Returns the Axes.

    `threshold` is where the histogram starts, by default 0.5. For the similarities that `dedup`
    sees in text, pass ngram=2.
    """
    options.setdefault("threshold", 0.5)
    with searching("plot_similarities", data) as workspace:
        table = stage(workspace, data, Roles(column, None, within))
        # The nudge keeps 0.58, which is a little less in binary, in the bin that starts there.
        found = workspace.sql(
            f"SELECT least(floor(similarity * {_BINS} + 1e-9), {_BINS - 1}) AS bin, count(*) AS n "
            f"FROM {calls.call('lsh_self_join', [table], options)} GROUP BY bin ORDER BY bin"
        ).fetchnumpy()
    ax, counts = _axes(ax), found["n"]
    ax.bar(found["bin"] / _BINS, counts, 1 / _BINS, align="edge", edgecolor="white")
    if counts.max(initial=0) > 100:  # copies would dwarf the rest
        ax.set(yscale="log", ylim=(0.5, None))
    else:
        ax.set(ylim=(0, max(counts.max(initial=0), 1) * 1.05))
        ax.yaxis.get_major_locator().set_params(integer=True)
    least = options["threshold"]
    ax.set(xlim=(min(np.floor(least * _BINS), _BINS - 1) / _BINS, 1))
    ax.set(xlabel="Jaccard similarity", ylabel="Pairs")
    ax.set_title(f"Pairs with a similarity of {least:g} or more: {counts.sum():,}")
    return ax
