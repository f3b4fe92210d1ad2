"""How alike two sets are, from their totals and that of their intersection.

A set's total is its size, or the sum of its elements' weights. Weights are integers, so no sum
depends on the order of its terms.

A search knows a measure only by the functions here. Each must grow with `shared`, so that a bound
on the intersection is a bound on the score.
"""

import math

import numpy as np

from .jit import helper

JACCARD = 0
AGREEMENT = 1  # of two signatures of one length, as sets of (position, value)
CONTAINMENT = 2  # the share of the first set that is in the second
COSINE = 3

# Cosines that are equal on paper, as 1/sqrt(2) and 3/sqrt(18), can differ in their last bits.
_COSINE_STEPS = 1e12
_SAFE = 1 - 1e-9  # bounds err on the safe side of rounding


def similarity(measure: int, shared: int, first: int, second: int) -> float:
    """For kernels, this is `score`."""
    if measure == COSINE:
        cosine = shared / math.sqrt(float(first) * float(second))
        return np.ceil(cosine * _COSINE_STEPS - 0.5) / _COSINE_STEPS
    return shared / (first + second - shared if measure == JACCARD else first)


score = helper(similarity)


@helper
def _under(floor: float) -> float:
    return max(floor * _SAFE - 1 / _COSINE_STEPS, 0.0)


@helper
def needed(measure: int, floor: float, first: int, second: int) -> float:
    """Sets of these totals score under `floor` if they share less. It grows with `first`."""
    if measure == COSINE:
        return _under(floor) * math.sqrt(float(first) * float(second))
    return _under(floor) * ((first + second) / (1 + floor) if measure == JACCARD else first)


@helper
def least(measure: int, floor: float, second: int) -> int:
    """Any set that shares less with the second, and so any of a lower total, is under `floor`."""
    if measure == CONTAINMENT:
        return 1
    return int(second * _under(floor) * (_under(floor) if measure == COSINE else 1.0)) + 1
