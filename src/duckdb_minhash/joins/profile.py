"""What a join would find, from a sample that is searched without bands."""

import numpy as np
import pyarrow as pa

from ..kernels.join import probe
from ..kernels.join.search import Search, shared_buckets
from .parts import band_entries
from .records import sets_of
from .spec import JoinOptions

_PAGE = 1 << 18


def weigh_pairs(
    elements: pa.Array, scopes: np.ndarray, weights: np.ndarray, options: JoinOptions, threads: int
) -> tuple[float, float]:
    """The weight of all pairs that reach the threshold, and of those that also share a band.

    A pair weighs the product of its rows' weights.
    """
    if scopes.size < 2:
        return 0.0, 0.0
    sets = sets_of(elements)
    salts, entries, rule = band_entries(sets, scopes, options, threads)
    keys = entries >> np.uint64(probe.ROW_BITS)
    one_bucket = np.arange(scopes.size, dtype=np.uint64)[None, :]
    search = Search(sets, salts, shared_buckets(one_bucket, -1, 1), one_bucket, rule, -1, threads)
    total, found, cursors = 0.0, 0.0, search.cursors(probe.ALL)
    while cursors:
        (rows, others, _), cursors = search.page(probe.ALL, cursors, _PAGE)
        products = weights[rows] * weights[others]
        total += products.sum()
        found += products[(keys[:, rows] == keys[:, others]).any(axis=0)].sum()
    return total, found
