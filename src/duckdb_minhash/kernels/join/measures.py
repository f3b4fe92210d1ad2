"""How alike two sets are, from their sizes and the size of their intersection.

A search knows a measure only by the functions here. Each must grow with `shared`, so that a bound
on the intersection is a bound on the score.
"""

import math

from ..jit import helper

JACCARD = 0
AGREEMENT = 1  # of two signatures of one length, as sets of (position, value)
CONTAINMENT = 2  # the share of the first set that is in the second

_SLACK = 1e-9  # bounds err on the safe side of rounding


def similarity(measure: int, shared: int, size: int, other: int) -> float:
    """For kernels, this is `score`."""
    return shared / (size + other - shared if measure == JACCARD else size)


score = helper(similarity)


@helper
def least_shared(measure: int, threshold: float, size: int) -> int:
    """What a set must share with any other for a score of `threshold`."""
    return max(math.ceil(threshold * size - _SLACK), 1)


@helper
def most_apart(measure: int, threshold: float) -> float:
    """The share of two sets' summed sizes that can be in only one, if they reach `threshold`."""
    if measure == CONTAINMENT:
        return 1.0
    return (1 - threshold) / (1 + threshold if measure == JACCARD else 1) + _SLACK
