"""MinHash signatures and band keys, from sets of element hashes."""

from typing import Any

import numpy as np

from .jit import Floats, IndexIn, Matrix, MatrixIn, U, Words, WordsIn, helper, kernel
from .lanes import WIDTH, load, minimum, splat, store
from .sets import Sets

MAX_K = 256

_M1 = U(0xBF58476D1CE4E5B9)
_M2 = U(0x94D049BB133111EB)
_GOLDEN = U(0x9E3779B97F4A7C15)
_SEED_BASE = U(0x6D696E6861736801)
_BAND_BASE = U(0x6D696E6861736802)
_CHUNK = 512  # elements signed at a time, so that they stay in the first-level cache


@helper
def _begin_mix(z: Any) -> Any:
    return z ^ (z >> U(30))


@helper
def _finish_mix(z: Any) -> Any:
    z = z * _M1
    z = (z ^ (z >> U(27))) * _M2
    return z ^ (z >> U(31))


@helper
def mix(z: Any) -> Any:
    """The bijection of docs/format.md."""
    return _finish_mix(_begin_mix(z))


@helper
def seed(position: int) -> Any:
    return mix(_SEED_BASE + U(position + 1) * _GOLDEN)


@kernel
def _sign(elements: WordsIn, starts: IndexIn, ends: IndexIn, scratch: Words, out: Matrix) -> None:
    # The first step of mix distributes over h ^ seed, so it leaves the inner loop.
    k = out.shape[1]
    for i in range(k):
        scratch[_CHUNK + i] = _begin_mix(seed(i))
    for row in range(starts.size):
        for first in range(starts[row], max(ends[row], starts[row] + 1), _CHUNK):
            count = min(ends[row] - first, _CHUNK)
            for i in range(count):
                scratch[U(i)] = _begin_mix(elements[U(first + i)])
            for block in range(0, k, WIDTH):
                at = min(block, k - WIDTH)  # the last block may overlap the one before
                seeds = load(scratch, _CHUNK + at)
                least = splat(~U(0)) if first == starts[row] else load(out, row * k + at)
                for i in range(count):
                    least = minimum(least, _finish_mix(seeds ^ scratch[U(i)]))
                store(out, row * k + at, least)


def sign(sets: Sets, out: np.ndarray) -> None:
    """Fill each row of the uint64 matrix `out` with a signature; all ones for an empty set."""
    rows, k = out.shape
    wide = out if k >= WIDTH else np.empty((rows, WIDTH), np.uint64)
    _sign(*sets, np.empty(_CHUNK + MAX_K, np.uint64), wide)
    if wide is not out:
        out[:] = wide[:, :k]


@kernel
def _band(signatures: MatrixIn, rows: int, out: Matrix) -> None:
    bands = out.shape[1]
    for n in range(out.shape[0]):
        for band in range(bands):
            out[n, U(band)] = _BAND_BASE + U(band + 1) * _GOLDEN
        for position in range(rows):  # bands innermost: their chains of multiplications overlap
            for band in range(bands):
                out[n, U(band)] = mix(out[n, U(band)] ^ signatures[n, U(band * rows + position)])


def band_keys(signatures: np.ndarray, bands: int, rows: int) -> np.ndarray:
    """One row of keys for each row of `signatures`, which has bands * rows columns or more."""
    out = np.empty((len(signatures), bands), np.uint64)
    _band(signatures, rows, out)
    return out


@kernel
def _agreement(a: WordsIn, b: WordsIn, offsets: IndexIn, out: Floats) -> None:
    for row in range(out.size):
        equal = 0
        for i in range(offsets[row], offsets[row + 1]):
            equal += a[U(i)] == b[U(i)]
        out[row] = equal / (offsets[row + 1] - offsets[row])


def agreement(a: np.ndarray, b: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The share of equal positions, for signatures that lie end to end in `a` and in `b`."""
    out = np.empty(offsets.size - 1)
    _agreement(a, b, offsets, out)
    return out


def cardinality(signatures: np.ndarray) -> np.ndarray:
    """An unbiased estimate of each set's size, for k above 1.

    With u the minimum of n uniform values, -log(1 - u) is exponential with rate n. One position
    admits no unbiased estimate, so k = 1 gets the one that is too high half of the time.
    """
    uniform = ((signatures >> U(12)) + 0.5) * 2.0**-52
    return max(signatures.shape[1] - 1, np.log(2)) / -np.log1p(-uniform).sum(axis=1)


@kernel
def _label(values: WordsIn, offsets: IndexIn, out: Words) -> None:
    for row in range(offsets.size - 1):
        for i in range(offsets[row], offsets[row + 1]):
            out[U(i)] = mix(values[U(i)] + U(i - offsets[row]) * _GOLDEN)


def as_sets(values: np.ndarray, offsets: np.ndarray) -> Sets:
    """Signatures as sets of (position, value), so that what two share is their equal positions."""
    out = np.empty(values.size, np.uint64)
    _label(values, offsets, out)
    return Sets(out, offsets[:-1], offsets[1:])
