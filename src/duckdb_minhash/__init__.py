"""MinHash signatures, LSH joins and safe near-duplicate removal in DuckDB."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import MinhashError as MinhashError
    from .plugin import connect as connect
    from .plugin import register as register

# Loaded on first use, so that `duckdb-minhash --help` does not wait for Numba and DuckDB.
_EXPORTS = {
    "errors": ["MinhashError"],
    "plugin": ["connect", "register"],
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
