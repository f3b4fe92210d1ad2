"""Every pair of fingerprints within a Hamming distance, without comparing all pairs.

Split the bits into distance + 1 blocks: a close pair agrees on one of them whole. Rows that agree
on a block form a bucket; a large bucket is split again on the other bits. A pair is reported only
under the first block that it agrees on, so it is reported once.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .. import buckets, parallel, ragged
from ..jit import Halves, IndexIn, Ints, IntsIn, Matrix, MatrixIn, U, helper, kernel
from ..lanes import count_ones
from ..mixing import mix

_LARGE_BUCKET = 256
_ROOM = 1 << 20


class _Task(NamedTuple):
    rows: np.ndarray
    equal: int  # the bits that its pairs agree on
    unequal: list[int]  # the blocks that they do not agree on


@kernel
def _enter(prints: MatrixIn, rows: IntsIn, equal: MatrixIn, keys: Halves) -> None:
    for i in range(rows.size):
        key = mix(mix(prints[rows[i], 0] & equal[0, 0]) ^ (prints[rows[i], 1] & equal[0, 1]))
        keys[i] = key >> U(32)


@helper
def _belongs(low: int, high: int, masks: MatrixIn) -> bool:
    for i in range(masks.shape[0]):
        if ((low & masks[i, 0]) | (high & masks[i, 1]) == 0) != (i == 0):
            return False
    return True


@kernel
def _compare(
    members: Matrix,
    rows: IntsIn,
    firsts: IndexIn,
    masks: MatrixIn,
    distance: int,
    x: int,
    a: Ints,
    b: Ints,
    distances: Ints,
) -> tuple[int, int]:
    n, steps = 0, 0
    while x < rows.size and n < _ROOM and steps < 1 << 28:
        steps += x - firsts[x]
        for y in range(firsts[x], x):
            low, high = members[x, 0] ^ members[U(y), 0], members[x, 1] ^ members[U(y), 1]
            apart = count_ones(low) + count_ones(high)
            if apart <= distance and _belongs(low, high, masks):
                a[n], b[n], distances[n] = rows[y], rows[x], apart
                n += 1
        x += 1
    return n, x


def _words(masks: list[int]) -> np.ndarray:
    return np.array([[mask & (2**64 - 1), mask >> 64] for mask in masks], np.uint64)


def _splits(task: _Task, bits: int, distance: int) -> list[_Task]:
    """No splits when blocks would be so narrow that they add comparisons."""
    free = [1 << bit for bit in range(bits) if not task.equal >> bit & 1]
    if 2 ** (len(free) // (distance + 1)) <= 2 * (distance + 1):
        return []
    blocks = [sum(free[i :: distance + 1]) for i in range(distance + 1)]
    return [
        _Task(task.rows, task.equal | block, task.unequal + blocks[:i])
        for i, block in enumerate(blocks)
    ]


def _pairs(prints: np.ndarray, task: _Task, bits: int, distance: int) -> Iterator[np.ndarray]:
    masks = _words([task.equal, *task.unequal])
    keys = np.empty(task.rows.size, np.uint32)
    _enter(prints, task.rows, masks, keys)
    rows, offsets = buckets.shared(keys, task.rows)
    sizes = np.diff(offsets)
    large = sizes > _LARGE_BUCKET
    crowd = np.repeat(large, sizes)
    if large.any() and (splits := _splits(task._replace(rows=rows[crowd]), bits, distance)):
        for split in splits:
            yield from _pairs(prints, split, bits, distance)
        rows, sizes = rows[~crowd], sizes[~large]
    members = prints.take(rows, axis=0)
    firsts = np.repeat(ragged.offsets_of(sizes)[:-1], sizes)
    out = np.empty((3, _ROOM + rows.size), np.int32)
    x = 0
    while x < rows.size:
        n, x = _compare(members, rows, firsts, masks, distance, x, *out)
        yield out[:, :n].copy()


def close_pairs(prints: np.ndarray, distance: int, threads: int) -> np.ndarray:
    """Three rows: the lower and higher position, and the distance. `prints` has two columns."""
    bits = 128 if prints[:, 1].any() else 64
    whole = _Task(np.arange(len(prints), dtype=np.int32), 0, [])
    tasks = _splits(whole, bits, distance) or [whole]
    found = parallel.run(lambda task: list(_pairs(prints, task, bits, distance)), tasks, threads)
    return np.hstack([np.empty((3, 0), np.int32), *(x for pages in found for x in pages)])
