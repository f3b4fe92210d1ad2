"""Draw docs/performance.svg from the tables of docs/performance.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

PAGE = Path(__file__).parents[2] / "docs/performance.md"
PANELS = {
    "vs Daft": ("Signatures, one core: times as fast as Daft", 5),
    "vs the faster": ("Text to pairs: times as fast as rensa or gaoya", 20),
}


def ratios(column):
    """{corpus: ratio} from the first table that has this column."""
    for table in re.findall(r"(?:^\|.*\n)+", PAGE.read_text("utf-8"), re.M):
        head, _, *rows = (re.split(r" *\| *", line)[1:-1] for line in table.splitlines())
        if column in head:
            return {row[0]: float(row[head.index(column)].rstrip("x")) for row in rows}
    raise KeyError(column)


def main():
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "fixed"})
    figure, axes = plt.subplots(1, 2, figsize=(10, 2.8), layout="constrained")
    for ax, (column, (title, goal)) in zip(axes, PANELS.items(), strict=True):
        found = ratios(column)
        ax.bar_label(ax.barh(list(found), list(found.values()), color="#2a6f97"), fmt=" %gx")
        ax.axvline(goal, color="#888", linestyle="--", zorder=0, label=f"goal, {goal}x")
        ax.set_title(title, fontsize=11, loc="left")
        ax.set_xlim(0, max(1.5 * goal, 1.2 * max(found.values())))
        ax.invert_yaxis()
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(frameon=False, loc="center right")
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None})
    return figure


if __name__ == "__main__":
    main()
