"""Sample pairs side by side, with what one side lacks marked."""

from __future__ import annotations  # help() then shows the types as they are written

import html
import itertools
import re
import shutil
import textwrap
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import defaults
from ..columns.arguments import Tokenization, integer
from ..errors import MinhashError
from ..queries import calls
from ..queries.staging import Columns
from ..queries.workspace import Workspace
from .arguments import documented
from .differences import Runs, differences, inside
from .matches import LOOKING, Matches, Shape, matches
from .running import searching

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CELL = "text-align:left;vertical-align:top;white-space:pre-wrap;overflow-wrap:anywhere"
_OF_DEDUP = ("keep_max", "keep_min", "against", "against_column", "against_id", "passage")


class Pair(NamedTuple):
    """A text is a list where the source is one, and None if the result has no texts."""

    id_a: Any
    id_b: Any
    similarity: float
    text_a: Any
    text_b: Any
    in_against: bool | None


def _printable(text: str) -> str:
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


@dataclass(repr=False)
class Review:
    """Shown as HTML in a notebook. As text, what the other side lacks is in [[double brackets]]."""

    pairs: list[Pair]
    total: int
    shape: Shape
    how: Tokenization

    @property
    def _caption(self) -> str:
        if not self.pairs:
            return "No pairs reach the threshold."
        caption = f"{len(self.pairs)} of {self.total:,} pairs, least similar first"
        if self.pairs[0].text_a is None:
            return f"{caption}. To see their texts, make the result with with_text=True"
        return caption + (", normalized" if self.how.normalize else "")

    def _sides(self, pair: Pair) -> tuple[str, list[tuple[str, Runs]]]:
        """A remark on the pair, and each side's heading and stretches."""
        headings = [f"{label} {id}" for label, id in zip(self.shape.labels, pair[:2], strict=True)]
        headings[1] += " in against" if pair.in_against else ""
        compare = inside if self.shape.score == "containment" else differences
        sides = compare(pair.text_a, pair.text_b, self.how)
        is_plain = any(sides) and not any(marked for runs in sides for _, marked in runs)
        remark = "no token differs" if is_plain and pair.similarity < 1 else ""
        return remark, list(zip(headings, sides, strict=True))

    def _repr_html_(self) -> str:
        rows = []
        for pair in self.pairs:
            remark, sides = self._sides(pair)
            score = f'<span style="white-space:nowrap">{pair.similarity:.3f}</span>'
            cells = (
                f'<td style="{_CELL};overflow-wrap:normal">{score}<br><small>{remark}</small></td>'
            )
            for heading, runs in sides:
                text = "".join(
                    f"<mark>{html.escape(run)}</mark>" if marked else html.escape(run)
                    for run, marked in runs
                )
                shown = _printable(f"<b>{html.escape(heading)}</b><br>{text}")
                cells += f'<td style="{_CELL};width:45%">{shown}</td>'
            rows.append(f"<tr>{cells}</tr>")
        # The classes stop notebooks from typesetting what lies between two dollar signs.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{self._caption}</caption>'
            f"{''.join(rows)}</table>"
        )

    def __repr__(self) -> str:
        width = max((min(shutil.get_terminal_size().columns, 160) - 3) // 2, 20)
        lines = [self._caption]
        for pair in self.pairs:
            remark, sides = self._sides(pair)
            columns = []
            for heading, runs in sides:
                text = "".join(f"[[{run}]]" if marked else run for run, marked in runs)
                columns.append([_printable(heading), *textwrap.wrap(_printable(text), width)])
            lines += ["", f"{self.shape.score} {pair.similarity:.3f}{remark and ': '}{remark}"]
            beside = itertools.zip_longest(*columns, fillvalue="")
            lines += [f"{a:<{width}} | {b}".rstrip() for a, b in beside]
        return "\n".join(lines)


def _sample(workspace: Workspace, found: Matches, n: int) -> tuple[list[Pair], int]:
    order = "ORDER BY score ASC, a ASC, b ASC"
    chosen = f"""(
        FROM (SELECT *, count(*) OVER () AS total,
                     greatest(count(*) FILTER (score < 1) OVER (), {n}) AS pool,
                     row_number() OVER ({order}) - 1 AS place
              FROM {found.table} WHERE score IS NOT NULL)
        WHERE place < pool AND place * {n} % pool < {n})"""
    if table := found.texts_in:
        chosen = f"({calls.with_texts(chosen, {'text_a': ('a', table), 'text_b': ('b', table)})})"
    stored = workspace.create("TABLE", f"FROM {chosen}")
    described = workspace.sql(f"FROM {stored}")
    kinds = dict(zip(map(str.lower, described.columns), described.types, strict=True))
    texts = ", ".join(
        f"{name}::VARCHAR{'[]' * (kinds[name].id in ('list', 'array'))}"
        if name in kinds
        else "NULL"
        for name in ("text_a", "text_b")
    )
    mark = "in_against" if "in_against" in kinds else "NULL"
    rows = workspace.sql(f"SELECT a, b, score, {texts}, {mark}, total FROM {stored} {order}")
    fetched = rows.fetchall()
    return [Pair(*row[:-1]) for row in fetched], fetched[0][-1] if fetched else 0


@documented(
    **LOOKING,
    threshold=f"The least similarity. By default {defaults.THRESHOLD}, or all of a result.",
    n="How many pairs to show.",
    dropped="Show the rows that `dedup` drops, each beside the row kept in its place.",
)
def review(
    data: Any,
    column: Columns = None,
    *,
    n: int = 10,
    dropped: bool = False,
    id: Hashable = None,
    within: Columns = None,
    keep_max: Hashable = None,
    keep_min: Hashable = None,
    against: Any = None,
    against_column: Columns = None,
    against_id: Hashable = None,
    passage: int | None = None,
    threshold: float | None = None,
    recall: float | None = None,
    bands: int | None = None,
    rows: int | None = None,
    tokenizer: str | None = None,
    ngram: int | None = None,
    normalize: bool | None = None,
    signatures: bool | None = None,
    progress: bool = True,
) -> Review:
    """Up to n pairs side by side, at even steps from the least similar upwards.

    They are those of a result, or those that `pairs` or `dedup` finds in a column. Pairs with a
    similarity of 1 have little to show, so they only make up the number.
    """
    with searching("review", locals()) as search:
        n = integer("n", n, 1, 10_000)
        for name in () if dropped or column is None else _OF_DEDUP:
            if search.given[name] is not None:
                raise MinhashError(f"{name} needs dropped=True, got dropped=False")
        found = matches(search, dropped)
        # Nearly every text has every letter, so words are marked in place of characters.
        marking = "words" if tokenizer == "chars" else tokenizer
        how = Tokenization(marking, 1, found.shape.reading, normalize)
        return Review(*_sample(search.workspace, found, n), found.shape, how)
