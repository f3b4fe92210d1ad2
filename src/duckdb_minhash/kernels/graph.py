"""Connected components by union-find. A component's root is its lowest node."""

import numpy as np

from .jit import IndexIn, Ints, IntsIn, U, helper, kernel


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
    """The root of each of `count` nodes, when every nodes[offsets[i] : offsets[i + 1]] is linked."""
    parents = np.arange(count, dtype=np.int32)
    _connect(nodes, offsets, parents)
    return parents


def as_groups(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Edges in the form that `components` takes."""
    return np.column_stack([a, b]).astype(np.int32).ravel(), np.arange(0, 2 * a.size + 1, 2)
