"""Connected components by union-find. A component's root is its lowest node."""

import numpy as np

from ..jit import IndexIn, Ints, IntsIn, U, helper, kernel


@helper
def root(parents: Ints, node: int) -> int:
    while parents[U(node)] != node:
        parents[U(node)] = parents[U(parents[U(node)])]
        node = parents[U(node)]
    return node


@helper
def unite(parents: Ints, a: int, b: int) -> None:
    a, b = root(parents, a), root(parents, b)
    parents[U(max(a, b))] = min(a, b)


@kernel
def _connect(nodes: IntsIn, offsets: IndexIn, parents: Ints) -> None:
    for group in range(offsets.size - 1):
        for i in range(offsets[group] + 1, offsets[group + 1]):
            unite(parents, nodes[i - 1], nodes[i])
    for node in range(parents.size):
        parents[node] = parents[parents[node]]  # lower nodes are final already


def components(nodes: np.ndarray, offsets: np.ndarray, count: int) -> np.ndarray:
    """The root of each of `count` nodes, when each nodes[offsets[i] : offsets[i + 1]] is linked."""
    parents = np.arange(count, dtype=np.int32)
    _connect(nodes, offsets, parents)
    return parents


@kernel
def _line_up(
    nodes: IntsIn, offsets: IndexIn, parents: Ints, lasts: Ints, nexts: Ints, places: Ints
) -> None:
    for group in range(offsets.size - 1):
        for i in range(offsets[group] + 1, offsets[group + 1]):
            a, b = root(parents, nodes[i - 1]), root(parents, nodes[i])
            if a != b:
                parents[b], nexts[lasts[a]], lasts[a] = a, b, lasts[b]
    place = 0
    for first in range(parents.size):
        node = first if parents[first] == first else -1
        while node >= 0:
            places[node], node, place = place, nexts[node], place + 1


def line_up(nodes: np.ndarray, offsets: np.ndarray, count: int) -> np.ndarray:
    """A place in a line for each node, near those that it is linked to.

    Whenever two components merge, one's line is put after the other's.
    """
    parents, lasts, places = (np.arange(count, dtype=np.int32) for _ in range(3))
    _line_up(nodes, offsets, parents, lasts, np.full(count, -1, np.int32), places)
    return places


def as_groups(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Edges in the form that `components` takes."""
    return np.column_stack([a, b]).astype(np.int32).ravel(), np.arange(0, 2 * a.size + 1, 2)
