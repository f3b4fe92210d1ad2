"""Sample pairs side by side, with the tokens that differ marked."""

import difflib
import html
import itertools
import re
import shutil
import textwrap
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

import numpy as np

from ..columns.arguments import integer
from ..columns.encoding import encoded
from ..errors import MinhashError
from ..kernels.text.tokens import tokenize
from ..queries import calls
from ..queries.calls import Options
from ..queries.staging import Roles
from .inputs import stage
from .searches import Within, searching

_CONTEXT = 120  # characters shown at each end of a long stretch that both texts share
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CELL = "text-align:left;vertical-align:top;white-space:pre-wrap;overflow-wrap:anywhere"

Runs = list[tuple[str, bool]]


class Pair(NamedTuple):
    id_a: Any
    id_b: Any
    similarity: float
    text_a: str
    text_b: str


def _runs(data: bytes, spans: np.ndarray, differs: np.ndarray) -> Runs:
    """A text in stretches, each with whether its tokens differ."""
    marked = np.zeros(len(data), bool)
    for first, stop in np.flatnonzero(np.diff(differs, prepend=False, append=False)).reshape(-1, 2):
        marked[spans[first, 0] : spans[stop - 1, 1]] = True
    edges = [0, *np.flatnonzero(np.diff(marked)) + 1, len(data)]
    runs = []
    for start, end in itertools.pairwise(edges):
        text = data[start:end].decode()
        if not marked[start] and len(text) > 3 * _CONTEXT:
            text = f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}"
        runs.append((text, bool(marked[start])))
    return runs


def _compare(pair: Pair, tokenizer: str) -> list[Runs]:
    sides = []
    for text in (pair.text_a, pair.text_b):
        _, words, firsts = tokenize(*encoded(text), tokenizer, 1)
        spans, data = words[: firsts[-1]].view(np.uint32).reshape(-1, 2), text.encode()
        sides.append((data, spans, np.ones(len(spans), bool)))
    a, b = ([data[start:end] for start, end in spans.tolist()] for data, spans, _ in sides)
    # Without autojunk the match is better, but takes quadratic time.
    matcher = difflib.SequenceMatcher(None, a, b, autojunk=len(b) > 2000)
    for i, j, size in matcher.get_matching_blocks():
        sides[0][2][i : i + size] = sides[1][2][j : j + size] = False
    return [_runs(*side) for side in sides]


def _printable(text: str) -> str:
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


@dataclass(repr=False)
class Review:
    """Shown as HTML in a notebook. As text, the tokens that differ are in [[double brackets]]."""

    pairs: list[Pair]
    total: int
    labels: tuple[str, str]
    tokenizer: str

    @property
    def _caption(self) -> str:
        if not self.pairs:
            return "No pairs reach the threshold."
        return f"{len(self.pairs)} of {self.total:,} pairs, least similar first"

    def _headings(self, pair: Pair) -> list[str]:
        return [f"{label} {id}" for label, id in zip(self.labels, pair[:2], strict=True)]

    def _repr_html_(self) -> str:
        rows = []
        for pair in self.pairs:
            cells = f'<td style="{_CELL};white-space:nowrap">{pair.similarity:.3f}</td>'
            sides = zip(self._headings(pair), _compare(pair, self.tokenizer), strict=True)
            for heading, runs in sides:
                text = "".join(
                    f"<mark>{html.escape(run)}</mark>" if differs else html.escape(run)
                    for run, differs in runs
                )
                shown = _printable(f"<b>{html.escape(heading)}</b><br>{text}")
                cells += f'<td style="{_CELL};width:47%">{shown}</td>'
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
            columns = []
            sides = zip(self._headings(pair), _compare(pair, self.tokenizer), strict=True)
            for heading, runs in sides:
                text = "".join(f"[[{run}]]" if differs else run for run, differs in runs)
                columns.append([_printable(heading), *textwrap.wrap(_printable(text), width)])
            lines += ["", f"similarity {pair.similarity:.3f}"]
            beside = itertools.zip_longest(*columns, fillvalue="")
            lines += [f"{a:<{width}} | {b}".rstrip() for a, b in beside]
        return "\n".join(lines)


def review(
    data: Any,
    column: Hashable,
    *,
    n: int = 10,
    dropped: bool = False,
    id: Hashable = None,
    within: Within = None,
    keep_max: Hashable = None,
    keep_min: Hashable = None,
    **options: Unpack[Options],
) -> Review:
    """Up to n of the pairs that `pairs` finds, at even steps from the least similar upwards.

    Pairs of equal sets have little to show, so they only make up the number. With `dropped`, the
    pairs are the rows that `dedup` drops, each beside the row kept in its place.
    """
    with searching("review", data) as workspace:
        n = integer("n", n, 1, 10_000)
        if not dropped and (keep_max is not None or keep_min is not None):
            raise MinhashError("keep_max and keep_min need dropped=True, got dropped=False")
        table = stage(workspace, data, Roles(column, id, within, keep_max, keep_min))
        found = calls.call("lsh_duplicates" if dropped else "lsh_self_join", [table], options)
        sample = f"""(
            SELECT a, b, similarity, total FROM (
                SELECT *, count(*) OVER () AS total,
                       greatest(count(*) FILTER (similarity < 1) OVER (), {n}) AS pool,
                       row_number() OVER (ORDER BY similarity, a, b) - 1 AS place
                FROM {found} AS every(a, b, similarity))
            WHERE place < pool AND place * {n} % pool < {n})"""
        texts = calls.with_texts(sample, {"text_a": ("a", table), "text_b": ("b", table)})
        rows = workspace.sql(
            f"SELECT a, b, similarity, text_a::VARCHAR, text_b::VARCHAR, total FROM ({texts}) "
            "ORDER BY similarity, a, b"
        ).fetchall()
    return Review(
        [Pair(*row[:5]) for row in rows],
        rows[0][5] if rows else 0,
        ("dropped", "kept") if dropped else ("id", "id"),
        options.get("tokenizer") or "words",
    )
