"""The measures over weighted sets. A set's total is the sum of its elements' weights.

Weights are integers, so no sum depends on the order of its terms. Without weights, each is 1.
"""

import math

import numpy as np

from ..jit import helper
from ..join import measures
from ..join.measures import CONTAINMENT, JACCARD

COSINE = -1  # only this search has weights, so it is not among the joins' measures

# Cosines that are equal on paper, as 1/sqrt(2) and 3/sqrt(18), can differ in their last bits.
_COSINE_STEPS = 1e12
_SAFE = 1 - 1e-9  # bounds err on the safe side of rounding


@helper
def score(measure: int, shared: int, indexed: int, query: int) -> float:
    """From the shared weight and the two totals. CONTAINMENT is the indexed set's share."""
    if measure == COSINE:
        cosine = shared / math.sqrt(float(indexed) * float(query))
        return np.ceil(cosine * _COSINE_STEPS - 0.5) / _COSINE_STEPS
    return measures.score(measure, shared, indexed, query)


@helper
def _under(floor: float) -> float:
    return max(floor * _SAFE - 1 / _COSINE_STEPS, 0.0)


@helper
def needed(measure: int, floor: float, indexed: int, query: int) -> float:
    """Sets of these totals score under `floor` if they share less. It grows with `indexed`."""
    if measure == COSINE:
        return _under(floor) * math.sqrt(float(indexed) * float(query))
    return _under(floor) * ((indexed + query) / (1 + floor) if measure == JACCARD else indexed)


@helper
def least(measure: int, floor: float, query: int) -> int:
    """Any set that shares less with the query, and so any of a lower total, is under `floor`."""
    if measure == CONTAINMENT:
        return 1
    return int(query * _under(floor) * (_under(floor) if measure == COSINE else 1.0)) + 1
