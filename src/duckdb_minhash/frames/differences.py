"""Two texts, or two lists, in stretches that say what one side has and the other lacks."""

import difflib
import itertools
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from ..columns.arguments import Tokenization
from ..columns.passages import token_spans

_CONTEXT = 120  # characters shown at each end of a long stretch without marks

Runs = list[tuple[str, bool]]


class _Side(NamedTuple):
    data: bytes
    spans: np.ndarray
    tokens: list[bytes]


def _side(source: Any, how: Tokenization) -> _Side:
    if isinstance(source, list):
        tokens = [("NULL" if item is None else item).encode() for item in source]
        sizes = np.array([len(token) for token in tokens], np.int64)
        starts = np.cumsum(sizes + 2) - sizes - 1
        return _Side(b"[%s]" % b", ".join(tokens), np.stack([starts, starts + sizes], 1), tokens)
    data, spans = token_spans(source or "", how)
    return _Side(data, spans, [data[start:end] for start, end in spans.tolist()])


def _absent(own: _Side, other: _Side) -> np.ndarray:
    others = set(other.tokens)
    return np.array([token not in others for token in own.tokens], bool)


def _matcher(a: _Side, b: _Side) -> difflib.SequenceMatcher:
    # Without autojunk the match is better, but takes quadratic time.
    return difflib.SequenceMatcher(None, a.tokens, b.tokens, autojunk=len(b.tokens) > 2000)


def _surplus(a: _Side, b: _Side) -> list[np.ndarray]:
    """Where repeats count: the occurrences that neither line up nor have moved."""
    loose = [np.ones(len(side.tokens), bool) for side in (a, b)]
    for i, j, size in _matcher(a, b).get_matching_blocks():
        loose[0][i : i + size] = loose[1][j : j + size] = False
    pools = [
        Counter(itertools.compress(s.tokens, m)) for s, m in zip((b, a), loose[::-1], strict=True)
    ]
    for side, marks, moved in zip((a, b), loose, pools, strict=True):
        for i in np.flatnonzero(marks).tolist():
            moved[side.tokens[i]] -= 1
            marks[i] = moved[side.tokens[i]] < 0
    return loose


def _runs(side: _Side, lacking: np.ndarray) -> Runs:
    data, spans, _ = side
    marked = np.zeros(len(data), bool)
    for first, stop in np.flatnonzero(np.diff(lacking, prepend=False, append=False)).reshape(-1, 2):
        marked[spans[first, 0] : spans[stop - 1, 1]] = True
    edges = [0, *np.flatnonzero(np.diff(marked)) + 1, len(data)] if data else []
    runs = []
    for start, end in itertools.pairwise(edges):
        text = data[start:end].decode()
        if not marked[start] and len(text) > 3 * _CONTEXT:
            text = f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}"
        runs.append((text, bool(marked[start])))
    return runs


def differences(a: Any, b: Any, how: Tokenization) -> list[Runs]:
    """Each side as the tokenizer sees it. A token that only has another place is not marked."""
    one, other = _side(a, how), _side(b, how)
    if how.tokenizer == "text" and isinstance(a, str):
        marks = _surplus(one, other)
    else:
        marks = [_absent(one, other), _absent(other, one)]
    return [_runs(one, marks[0]), _runs(other, marks[1])]


def inside(part: Any, whole: Any, how: Tokenization) -> list[Runs]:
    """`part`, marked where `whole` lacks it; and the stretch of `whole` that holds most of it."""
    one, other = _side(part, how), _side(whole, how)
    first, stop = 0, len(other.tokens)
    if isinstance(part, str):
        i, j, _ = _matcher(other, one).find_longest_match()
        first, stop = max(i - j - 10, 0), min(i - j + len(one.tokens) + 10, stop)
    start = other.spans[first, 0] if first else 0
    end = other.spans[stop - 1, 1] if stop < len(other.tokens) else len(other.data)
    before, after = "… " if first else "", " …" if end < len(other.data) else ""
    shown = _Side(f"{before}{other.data[start:end].decode()}{after}".encode(), other.spans[:0], [])
    return [_runs(one, _absent(one, other)), _runs(shown, np.zeros(0, bool))]
