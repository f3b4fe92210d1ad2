"""SimHash fingerprints: FNV-1a of each feature, then a majority vote on each bit."""

import numpy as np

from ..jit import BytesIn, Index, IndexIn, Matrix, U, kernel
from ..text.utf8 import decode, is_white_space

_FNV_OFFSET = U(0xCBF29CE484222325)
_FNV_PRIME = U(0x100000001B3)


@kernel
def _pieces(data: BytesIn, offsets: IndexIn, starts: Index, ends: Index, firsts: Index) -> None:
    n = 0
    for row in range(offsets.size - 1):
        firsts[row] = n
        at, end = offsets[row], offsets[row + 1]
        start = at
        while at < end:
            point, following = decode(data, at, end)
            space = is_white_space(point)
            starts[U(n)], ends[U(n)] = start, at
            n += space & (at > start)
            start = following if space else start
            at = following
        starts[U(n)], ends[U(n)] = start, end
        n += end > start
    firsts[-1] = n


def pieces(data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The starts and ends of the pieces between white space, and each row's first piece."""
    starts, ends = np.empty((2, data.size // 2 + offsets.size), np.int64)
    firsts = np.empty(offsets.size, np.int64)
    _pieces(data, offsets, starts, ends, firsts)
    return starts, ends, firsts


@kernel
def _vote(
    data: BytesIn, starts: IndexIn, ends: IndexIn, firsts: IndexIn, votes: Matrix, out: Matrix
) -> None:
    for row in range(out.shape[0]):
        for half in range(out.shape[1]):
            for bit in range(64):
                votes[half, bit] = 0
        for feature in range(firsts[row], firsts[row + 1]):
            h = _FNV_OFFSET
            for at in range(starts[feature], ends[feature]):
                h = (h ^ U(data[U(at)])) * _FNV_PRIME
            for half in range(out.shape[1]):
                for bit in range(64):
                    votes[half, bit] += (h >> U(bit)) & U(1)
                h = (h ^ U(0xFF)) * _FNV_PRIME
        for half in range(out.shape[1]):
            word = U(0)
            for bit in range(64):
                word |= U(U(2) * votes[half, bit] > U(firsts[row + 1] - firsts[row])) << U(bit)
            out[row, half] = word


def fingerprints(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, firsts: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out`, which has a column for the low word and may have one for the high word."""
    _vote(data, starts, ends, firsts, np.empty((2, 64), np.uint64), out)
