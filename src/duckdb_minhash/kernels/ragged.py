"""Rows of unequal length that lie in one flat array."""

import numpy as np

from .jit import Bytes, BytesIn, Index, IndexIn, U, kernel


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where rows of these lengths begin when laid end to end, and where the last one ends."""
    offsets = np.zeros(lengths.size + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def flags(value: bool, count: int) -> np.ndarray:
    """Read-only. NumPy would give up the GIL to fill them; see parallel.py."""
    return np.frombuffer(bytes([value]) * count, bool)


def positions(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Every position of every range, end to end."""
    offsets = offsets_of(ends - starts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts)


def cut(offsets: np.ndarray, size: int) -> list[slice]:
    """Divide the rows into runs of about `size` items. Only a single row exceeds twice that."""
    rows = offsets.size - 1
    if offsets[-1] - offsets[0] <= size:
        return [slice(0, rows)]
    edges = np.searchsorted(offsets, np.arange(offsets[0] + size, offsets[-1], size))
    long = edges[offsets[edges] - offsets[edges - 1] > size] - 1
    stops = sorted({0, *edges.tolist(), *long.tolist(), rows})
    return [slice(start, stop) for start, stop in zip(stops, stops[1:], strict=False)]


def shares(offsets: np.ndarray, threads: int) -> list[slice]:
    """Runs of rows to share among threads: several each, unless they would be tiny."""
    return cut(offsets, min(max(int(offsets[-1]) // (4 * threads), 1 << 15), 1 << 20))


@kernel
def _pack(data: BytesIn, starts: IndexIn, offsets: IndexIn, out: Bytes) -> None:
    for row in range(starts.size):
        source, target = data[starts[row] :], out[offsets[row] : offsets[row + 1]]
        for i in range(target.size):
            target[U(i)] = source[U(i)]


def pack(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Copy ranges of bytes end to end; return the bytes and their offsets."""
    offsets = offsets_of(ends - starts)
    out = np.empty(offsets[-1], np.uint8)
    _pack(data, starts, offsets, out)
    return out, offsets


@kernel
def _group(labels: IndexIn, cursors: Index, members: Index) -> None:
    for i in range(labels.size):
        members[cursors[labels[i]]] = i
        cursors[labels[i]] += 1


def group(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort: the positions ordered by label, and each label's offset in them."""
    offsets = offsets_of(np.bincount(labels, minlength=count))
    members = np.empty(labels.size, np.int64)
    _group(labels, offsets.copy(), members)
    return members, offsets


@kernel
def _place(values: IndexIn, least: int, places: Index) -> int:
    """Order the positions of distinct values, given a zero for each number of their range."""
    for i in range(values.size):
        places[U(values[U(i)] - least)] = i + 1
    count = 0
    for i in range(places.size):
        place = places[U(i)]
        places[U(count)] = place - 1
        count += place > 0
    return count


def ascending(values: np.ndarray) -> np.ndarray:
    """A stable argsort of 64-bit integers.

    Distinct values with few gaps, as ids mostly are, need no sort. If value and position fit a
    word, a plain sort will do.
    """
    if (values[1:] >= values[:-1]).all():
        return np.arange(values.size)
    least, bits = int(values.min()), values.size.bit_length()
    span = int(values.max()) - least + 1
    if values.size <= span <= 4 * values.size:
        places = np.zeros(span, np.int64)
        if _place(values, least, places) == values.size:
            return places[: values.size]
    if span.bit_length() + bits > 63:
        order = np.argsort(values)  # several times faster than a stable sort
        return order if np.diff(values.take(order)).all() else np.argsort(values, kind="stable")
    words = values - least
    words <<= bits
    words |= np.arange(values.size)
    words.sort()
    words &= (1 << bits) - 1
    return words
