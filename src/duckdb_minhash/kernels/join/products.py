"""From what is found of sets to the rows that have them."""

from typing import NamedTuple

import numpy as np

from ..jit import Bytes, Floats, FloatsIn, Index, IndexIn, IntsIn, U, kernel


class Groups(NamedTuple):
    """Group i has labels[starts[i] : ends[i]]."""

    labels: Index
    starts: Index
    ends: Index


@kernel
def count_pairs(left: Groups, right: Groups, a: IntsIn, b: IntsIn, offsets: Index) -> None:
    """Where the pairs of each match begin, for `expand`."""
    offsets[0] = 0
    for i in range(a.size):
        x, y = U(a[i]), U(b[i])
        pairs = (left.ends[x] - left.starts[x]) * (right.ends[y] - right.starts[y])
        offsets[i + 1] = offsets[i] + pairs


@kernel
def expand(
    left: Groups,
    right: Groups,
    ascending: bool,
    a: IntsIn,
    b: IntsIn,
    scores: FloatsIn,
    offsets: IndexIn,
    skip: int,
    out_a: Index,
    out_b: Index,
    out_scores: Floats,
) -> None:
    """Fill the output with each row of left[a[i]] by each of right[b[i]], from the skip-th on."""
    n = 0
    for i in range(a.size):
        others = right.labels[right.starts[b[i]] : right.ends[b[i]]]
        first, start = divmod(skip - offsets[0], others.size) if i == 0 else (0, 0)
        for row in range(left.starts[a[i]] + first, left.ends[a[i]]):
            x, count = left.labels[U(row)], min(others.size - start, out_a.size - n)
            for j in range(count):
                y = others[U(start + j)]
                swap = ascending and y < x
                out_a[U(n + j)], out_b[U(n + j)] = (y, x) if swap else (x, y)
                out_scores[U(n + j)] = scores[i]
            n, start = n + count, 0
            if n == out_a.size:
                return


class Drops(NamedTuple):
    labels: Index
    kept: Index  # the label of the row that stays
    scores: Floats
    in_other: Bytes


@kernel
def _dropped(
    labels: IndexIn,
    set_of: IndexIn,
    heads: IndexIn,
    before: int,
    keepers: IntsIn,
    scores: FloatsIn,
    out: Drops,
) -> int:
    n = 0
    for row in range(labels.size):
        own = set_of[row] + before
        keeper = keepers[U(own)]
        if keeper != own or heads[U(own)] != labels[row]:
            out.labels[n], out.kept[n], out.in_other[n] = (
                labels[row],
                heads[keeper],
                keeper < before,
            )
            out.scores[n] = 1.0 if keeper == own else scores[U(own)]
            n += 1
    return n


def dropped(
    labels: np.ndarray,
    set_of: np.ndarray,
    heads: np.ndarray,
    before: int,
    keepers: np.ndarray,
    scores: np.ndarray,
) -> Drops:
    """A copy goes where the first row of its set goes. If that stays, the copy is its duplicate.

    `heads`, `keepers` and `scores` are by set, where `before` sets of another table come first.
    """
    out = Drops(*(np.empty(labels.size, x) for x in (np.int64, np.int64, np.float64, np.uint8)))
    count = _dropped(labels, set_of, heads, before, keepers, scores, out)
    return Drops(*(column[:count] for column in out))
