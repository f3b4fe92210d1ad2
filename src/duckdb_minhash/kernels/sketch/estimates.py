"""Band keys, agreement and set sizes, from finished signatures."""

import numpy as np

from ..jit import Floats, IndexIn, Matrix, MatrixIn, U, Words, WordsIn, kernel
from ..mixing import GOLDEN, mix
from ..sets import Sets, divided

MAX_K = 256

_BAND_BASE = U(0x6D696E6861736802)


@kernel
def _band(signatures: MatrixIn, rows: int, out: Matrix) -> None:
    bands = out.shape[1]
    for n in range(out.shape[0]):
        for band in range(bands):
            out[n, U(band)] = _BAND_BASE + U(band + 1) * GOLDEN
        for position in range(rows):  # bands innermost: their chains of multiplications overlap
            for band in range(bands):
                out[n, U(band)] = mix(out[n, U(band)] ^ signatures[n, U(band * rows + position)])


def band_keys(signatures: np.ndarray, bands: int, rows: int) -> np.ndarray:
    """One row of keys for each row of `signatures`, which has bands * rows columns or more."""
    out = np.empty((len(signatures), bands), np.uint64)
    _band(signatures, rows, out)
    return out


@kernel
def _agreement(a: WordsIn, a_offsets: IndexIn, b: WordsIn, b_offsets: IndexIn, out: Floats) -> None:
    for row in range(out.size):
        x, y = a_offsets[row], b_offsets[row]
        equal, k = 0, min(a_offsets[row + 1] - x, b_offsets[row + 1] - y)
        for i in range(k):
            equal += a[U(x + i)] == b[U(y + i)]
        out[row] = equal / k


def agreement(
    a: np.ndarray, a_offsets: np.ndarray, b: np.ndarray, b_offsets: np.ndarray
) -> np.ndarray:
    """The share of equal positions, for signatures that lie end to end; NaN where one is empty."""
    out = np.empty(a_offsets.size - 1)
    _agreement(a, a_offsets, b, b_offsets, out)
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
            out[U(i)] = mix(values[U(i)] + U(i - offsets[row]) * GOLDEN)


def as_sets(values: np.ndarray, offsets: np.ndarray) -> Sets:
    """Signatures as sets of (position, value), so that what two share is their equal positions."""
    out = np.empty(values.size, np.uint64)
    _label(values, offsets, out)
    return divided(out, offsets)
