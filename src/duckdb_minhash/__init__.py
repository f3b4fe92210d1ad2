"""MinHash signatures, LSH joins and safe near-duplicate removal in DuckDB."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .documents import MinHash as MinHash
    from .documents import simhash as simhash
    from .documents import similarity as similarity
    from .errors import MinhashError as MinhashError
    from .frames import clusters as clusters
    from .frames import dedup as dedup
    from .frames import duplicates as duplicates
    from .frames import join as join
    from .frames import pairs as pairs
    from .frames import profile as profile
    from .index import MinHashLSH as MinHashLSH
    from .plots import plot_bands as plot_bands
    from .plots import plot_similarities as plot_similarities
    from .plugin import connect as connect
    from .plugin import register as register
    from .reviews import Review as Review
    from .reviews import review as review

# Loaded on first use, so that `duckdb-minhash --help` does not wait for Numba and DuckDB.
_EXPORTS = {
    "documents": ["MinHash", "simhash", "similarity"],
    "errors": ["MinhashError"],
    "frames": ["clusters", "dedup", "duplicates", "join", "pairs", "profile"],
    "index": ["MinHashLSH"],
    "plots": ["plot_bands", "plot_similarities"],
    "plugin": ["connect", "register"],
    "reviews": ["Review", "review"],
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
