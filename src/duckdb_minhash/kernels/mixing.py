"""The bijection and the seeds of docs/format.md, for single words and for lanes."""

from typing import Any

import numpy as np

from .jit import U, Words, helper, kernel

GOLDEN = U(0x9E3779B97F4A7C15)

_M1 = U(0xBF58476D1CE4E5B9)
_M2 = U(0x94D049BB133111EB)
_SEED_BASE = U(0x6D696E6861736801)


@helper
def begin_mix(z: Any) -> Any:
    """It distributes over h ^ seed, so it can be done once for each of the two."""
    return z ^ (z >> U(30))


@helper
def finish_mix(z: Any) -> Any:
    z = z * _M1
    z = (z ^ (z >> U(27))) * _M2
    return z ^ (z >> U(31))


@helper
def mix(z: Any) -> Any:
    return finish_mix(begin_mix(z))


@helper
def seed(position: int) -> Any:
    return mix(_SEED_BASE + U(position + 1) * GOLDEN)


@kernel
def _mix_each(words: Words) -> None:
    for i in range(words.size):
        words[i] = mix(words[i])


def mix_words(values: np.ndarray) -> np.ndarray:
    """`mix` of each integer, in a new array."""
    words = values.astype(np.uint64, order="C")
    _mix_each(words.reshape(-1))
    return words
