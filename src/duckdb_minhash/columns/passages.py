"""Two texts as dedup sees them: their tokens, and why one would or would not replace the other."""

from typing import NamedTuple

import numpy as np

from .. import defaults
from ..kernels import measures, sets
from ..kernels.join import passages
from ..kernels.text import forms, tokens
from .arguments import Tokenization
from .encoding import encoded


class Verdict(NamedTuple):
    """`similarity` is None if either text has no token."""

    similarity: float | None
    passage: str | None  # the first of the row's that the keeper lacks
    drops: bool


def token_spans(text: str, how: Tokenization) -> tuple[bytes, np.ndarray]:
    """The UTF-8 that the tokenizer sees, and a matrix of each single token's start and end in it.

    It differs from `text` under `normalize`, and under 'text' by NFC and invisible characters.
    """
    data, offsets = how.prepare(*encoded(text))
    if how.tokenizer == "text":
        data, offsets = forms.cleaned(data, offsets)
    return data.tobytes(), tokens.split(data, offsets, how.tokenizer).bounds


def verdict(
    keeper: str,
    row: str,
    threshold: float = defaults.THRESHOLD,
    passage: int = defaults.PASSAGE,
    ngram: int | None = None,
    normalize: bool = False,
) -> Verdict:
    """Whether dedup with the 'text' tokenizer may drop `row` for `keeper`."""
    how = Tokenization("text", ngram, defaults.REMOVING, normalize)
    kept, own = (how.hashes(*encoded(text)) for text in (keeper, row))
    if not (kept.elements.size and own.elements.size):
        return Verdict(None, None, False)
    shared = int(sets.overlaps(own, kept)[0])
    similarity = measures.similarity(
        measures.JACCARD, shared, own.elements.size, kept.elements.size
    )
    start, end = passages.first_lacking(
        own.elements, kept.elements, passages.run(passage, how.ngram)
    )
    if start == end:
        return Verdict(similarity, None, similarity >= threshold)
    data, bounds = token_spans(row, how)
    # A token is lacking when all of its windows are: those from its own number on.
    return Verdict(similarity, data[bounds[start, 0] : bounds[end - how.ngram, 1]].decode(), False)
