"""MinHash signatures, LSH joins and safe near-duplicate removal in DuckDB."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import MinhashError as MinhashError
    from .frames.exact import contained as contained
    from .frames.exact import link as link
    from .frames.exact import nearest as nearest
    from .frames.exact import neighbors as neighbors
    from .frames.plots import plot_bands as plot_bands
    from .frames.plots import plot_dropped as plot_dropped
    from .frames.plots import plot_similarities as plot_similarities
    from .frames.removal import dedup as dedup
    from .frames.removal import duplicates as duplicates
    from .frames.reviews import Review as Review
    from .frames.reviews import review as review
    from .frames.searches import clusters as clusters
    from .frames.searches import join as join
    from .frames.searches import pairs as pairs
    from .frames.searches import profile as profile
    from .index.documents import MinHash as MinHash
    from .index.documents import simhash as simhash
    from .index.documents import similarity as similarity
    from .index.lsh import MinHashLSH as MinHashLSH
    from .plugin import connect as connect
    from .plugin import register as register

# Loaded on first use, so that `duckdb-minhash --help` does not wait for Numba and DuckDB.
_EXPORTS = {
    "index.documents": ["MinHash", "simhash", "similarity"],
    "errors": ["MinhashError"],
    "frames.searches": ["clusters", "join", "pairs", "profile"],
    "frames.exact": ["contained", "link", "nearest", "neighbors"],
    "frames.removal": ["dedup", "duplicates"],
    "index.lsh": ["MinHashLSH"],
    "frames.plots": ["plot_bands", "plot_dropped", "plot_similarities"],
    "plugin": ["connect", "register"],
    "frames.reviews": ["Review", "review"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return __all__
