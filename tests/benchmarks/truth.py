"""The true pairs of a corpus, by sparse matrix products: no hashing, and no code of the join."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


class Truth:
    """`set_of[row]` numbers the distinct sets, and is -1 for a row without tokens."""

    def __init__(self, con, threshold, ngram):
        query = f"SELECT minhash_tokens(body, 'words', {ngram}) FROM docs ORDER BY id"
        numbers, vocabulary = {frozenset(): -1}, {}
        rows = (frozenset(tokens or ()) for (tokens,) in con.execute(query).fetchall())
        self.set_of = np.array([numbers.setdefault(row, len(numbers) - 1) for row in rows])
        sets = [[vocabulary.setdefault(t, len(vocabulary)) for t in row] for row in numbers if row]
        self.count = len(sets)
        self.a, self.b = _similar(sets, threshold)
        self._codes = self.a * self.count + self.b

    def pairs_among(self, rows):
        copies = np.bincount(self.set_of[rows] + 1, minlength=self.count + 1)[1:]
        return int((copies * (copies - 1) // 2).sum() + (copies[self.a] * copies[self.b]).sum())

    def holds(self, a, b):
        low, high = np.sort([self.set_of[a], self.set_of[b]], axis=0)
        return (low >= 0) & ((low == high) | np.isin(low * self.count + high, self._codes))

    def recall_and_precision(self, a, b):
        """Pairs of rows without tokens are not held against anyone."""
        right = self.holds(a, b).sum()
        return right / self.pairs_among(slice(None)), right / (self.set_of[a] >= 0).sum()

    def clusters(self):
        graph = sparse.coo_array((np.ones(self.a.size), (self.a, self.b)), (self.count,) * 2)
        return connected_components(graph, directed=False)[0] + int((self.set_of < 0).sum())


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
