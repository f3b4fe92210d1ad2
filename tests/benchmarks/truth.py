"""The true pairs of a corpus, by sparse matrix products: no hashing, and no code of the join."""

from collections import Counter, defaultdict
from itertools import groupby

import numpy as np
from scipy import sparse


def tokens_of(con, tokenizer="words"):
    query = f"SELECT minhash_tokens(body, '{tokenizer}', 1) FROM docs ORDER BY id"
    return [tokens or [] for (tokens,) in con.execute(query).fetchall()]


def windows_of(tokens, ngram=5):
    """The elements of 'text', in order."""
    padded, seen = [None] * (ngram - 1) + tokens + [None] * (ngram - 1), Counter()
    for window in zip(*(padded[i:] for i in range(ngram)), strict=False) if tokens else ():
        seen[window] += 1
        yield hash((window, seen[window]))


def audit_dedup(con, drops, run=10):
    """Of default dedup's (id, duplicate_of): the drops against the rule, and those missed."""
    rows = [list(windows_of(tokens)) for tokens in tokens_of(con, "text")]
    truth, keeper = Truth(rows, 0.8), dict(drops)

    def allowed(row, other):
        own, held = rows[row], set(rows[other])
        lacking = max(
            (len(list(x)) for has, x in groupby(own, held.__contains__) if not has), default=0
        )
        shared = len(held.intersection(own))
        similar = shared / (len(own) + len(held) - shared) >= 0.8
        return other < row and other not in keeper and similar and lacking < run

    kept = defaultdict(list)
    for row, number in enumerate(truth.set_of.tolist()):
        if number >= 0 and row not in keeper:
            kept[number].append(row)
    near = [*zip(truth.a.tolist(), truth.b.tolist(), strict=True), *((x, x) for x in kept)]
    pairs = (sorted((x, y)) for a, b in near for x in kept[a] for y in kept[b])
    missed = {row for other, row in pairs if allowed(row, other)}
    return sum(not allowed(*drop) for drop in drops), len(missed)


class Truth:
    """`set_of[row]` numbers the distinct sets, and is -1 for a row without tokens."""

    def __init__(self, rows, threshold):
        numbers, vocabulary, rows = {frozenset(): -1}, {}, map(frozenset, rows)
        self.set_of = np.array([numbers.setdefault(row, len(numbers) - 1) for row in rows])
        sets = [[vocabulary.setdefault(t, len(vocabulary)) for t in row] for row in numbers if row]
        self.count = len(sets)
        self.a, self.b = _similar(sets, threshold)
        self._codes = self.a * self.count + self.b

    def holds(self, a, b):
        low, high = np.sort([self.set_of[a], self.set_of[b]], axis=0)
        return (low >= 0) & ((low == high) | np.isin(low * self.count + high, self._codes))

    def recall_and_precision(self, a, b):
        """Recall leaves out the pairs of equal sets, which nobody misses and which hide the rest.

        Pairs of rows without tokens are not held against anyone.
        """
        right, copies = self.holds(a, b), np.bincount(self.set_of + 1, minlength=self.count + 1)[1:]
        unequal = (right & (self.set_of[a] != self.set_of[b])).sum()
        recall = unequal / (copies[self.a] * copies[self.b]).sum()
        return recall, right.sum() / (self.set_of[a] >= 0).sum()


def _similar(sets, threshold):
    sizes = np.array([len(row) for row in sets])
    columns, offsets = np.concatenate(sets), np.append(0, np.cumsum(sizes))
    by_rarity = np.argsort(np.argsort(np.bincount(columns), kind="stable"))
    whole = sparse.csr_array((np.ones(columns.size, np.int32), by_rarity[columns], offsets))
    whole.sort_indices()
    # Two similar sets share one of their rarest few tokens.
    rarest = whole.copy()
    left = np.repeat(offsets[1:], sizes) - np.arange(columns.size)
    rarest.data[left < np.repeat(threshold * sizes - 1e-9, sizes)] = 0
    rarest.eliminate_zeros()
    found, transposed, step = [], rarest.T.tocsr(), max(30_000 // int(sizes.mean()), 1)
    for start in range(0, len(sets), step):
        a, b = (x.astype(np.int64) for x in (rarest[start : start + step] @ transposed).nonzero())
        a += start
        ratios = np.minimum(sizes[a], sizes[b]) / np.maximum(sizes[a], sizes[b])
        a, b = (x[(a < b) & (ratios >= threshold)] for x in (a, b))
        shared = (whole[a] * whole[b]).sum(axis=1)
        found.append(np.stack([a, b])[:, shared / (sizes[a] + sizes[b] - shared) >= threshold])
    return np.hstack(found)
