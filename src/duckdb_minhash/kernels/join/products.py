"""From a match of two sets to the pairs of the rows that have them."""

from typing import NamedTuple

from ..jit import Floats, FloatsIn, Index, IndexIn, IntsIn, U, kernel


class Groups(NamedTuple):
    """Group i has labels[starts[i] : ends[i]]."""

    labels: Index
    starts: Index
    ends: Index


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
