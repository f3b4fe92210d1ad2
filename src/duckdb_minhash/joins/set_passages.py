"""How set_contained reads text: the left rows as passages, the right ones as places to find them.

A passage of fewer than `ngram` tokens is a single run of its own length. So the right rows give
runs of every length that some passage has.
"""

import numpy as np

from ..columns.arguments import Tokenization
from ..kernels import ragged
from ..kernels.hashing import STRING_TAG, hash_in_place
from ..kernels.overlap import runs
from ..kernels.overlap.groups import narrow
from ..kernels.overlap.vocabulary import Vocabulary, everything
from ..kernels.sets import Sets, distinct, divided
from ..kernels.text import tokens, typed


def _both(a: Sets, b: Sets) -> Sets:
    """Each row's elements of `a`, then of `b`."""
    starts = np.column_stack([a.starts, b.starts + a.elements.size]).ravel()
    ends = np.column_stack([a.ends, b.ends + a.elements.size]).ravel()
    elements = np.concatenate([a.elements, b.elements])[ragged.positions(starts, ends)]
    return divided(elements, ragged.offsets_of(a.sizes + b.sizes))


def _only(sets: Sets, wanted: np.ndarray) -> Sets:
    return Sets(sets.elements, sets.starts, np.where(wanted, sets.ends, sets.starts))


class _Runs(Tokenization):
    def __init__(self, how: Tokenization) -> None:
        vars(self).update(vars(how))

    def token_hashes(self, data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        data, spans, firsts = tokens.split(*self.prepare(data, offsets), self.tokenizer)
        return hash_in_place(STRING_TAG, data, spans, firsts.item(-1)), firsts


class Passages(_Runs):
    """Reads the left table, and notes in `lengths` the lengths of its runs."""

    def __init__(self, how: Tokenization) -> None:
        super().__init__(how)
        self.lengths: set[int] = set()

    def hashes(self, data: np.ndarray, offsets: np.ndarray) -> Sets:
        hashes, firsts = self.token_hashes(data, offsets)
        counts = np.minimum(np.diff(firsts), self.ngram)
        self.lengths.update((np.flatnonzero(np.bincount(counts)[1:]) + 1).tolist())
        plain = runs.own_runs(hashes, firsts, self.ngram)
        if self.tokenizer != "text":
            return plain
        short, windows = counts < self.ngram, typed.windows(hashes, firsts, self.ngram)
        return _both(_only(windows, ~short), _only(plain, short))


class Places(_Runs):
    """Reads the right table. Given the left one's vocabulary, it leaves out all other runs."""

    def __init__(self, how: Tokenization, lengths: set[int], known: Vocabulary | None) -> None:
        super().__init__(how)
        # 'text' has windows of its own for passages that are long enough.
        unneeded = {self.ngram} if self.tokenizer == "text" else set()
        self.lengths = np.array(sorted(lengths - unneeded), np.int64)
        self.known = known
        self._sieve = known or everything()

    def hashes(self, data: np.ndarray, offsets: np.ndarray) -> Sets:
        hashes, firsts = self.token_hashes(data, offsets)
        found = runs.sought_runs(hashes, firsts, self.lengths, self._sieve)
        if self.tokenizer == "text":
            found = _both(typed.windows(hashes, firsts, self.ngram), found)
        found = narrow(found, self.known, 1) if self.known else found
        return distinct(found) if self.tokenizer == "text" else found  # as Source expects of 'text'
