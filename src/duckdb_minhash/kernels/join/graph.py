"""Connected components by union-find. A component's root is its lowest node."""

from ..jit import IndexIn, Ints, U, helper, kernel


@helper
def root(parents: Ints, node: int) -> int:
    """A parent is always a lower node of the same component, even if threads race to set it."""
    while True:
        parent = parents[U(node)]
        if parent == node:
            return node
        above = parents[U(parent)]
        if above != parent:
            parents[U(node)] = above
        node = above


@helper
def unite(parents: Ints, a: int, b: int) -> None:
    a, b = root(parents, a), root(parents, b)
    parents[U(max(a, b))] = min(a, b)


@kernel
def connect(parents: Ints, a: IndexIn, b: IndexIn) -> None:
    """Link each a[i] with b[i]."""
    for i in range(a.size):
        unite(parents, a[i], b[i])


@kernel
def flatten(parents: Ints) -> None:
    """Make each node's parent its root."""
    for node in range(parents.size):
        parents[node] = parents[parents[node]]  # lower nodes are final already
