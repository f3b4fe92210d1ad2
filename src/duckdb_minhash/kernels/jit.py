"""How kernels are compiled and cached, and the array types that they take."""

import contextlib
import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Annotated, Any, get_args, get_type_hints

import numba
import numpy as np
import xxhash
from numba import types
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features

# Numba turns uint64 arithmetic with a signed operand into floats, and adds a test for negative
# values to every signed index. U(...) avoids both.
U: Any = np.uint64
Signed: Any = np.int64

# The "...In" types also accept read-only arrays, which is what Arrow buffers are.
BytesIn = Annotated[np.ndarray, types.Array(types.uint8, 1, "C", readonly=True)]
WordsIn = Annotated[np.ndarray, types.Array(types.uint64, 1, "C", readonly=True)]
IndexIn = Annotated[np.ndarray, types.Array(types.int64, 1, "C", readonly=True)]
IntsIn = Annotated[np.ndarray, types.Array(types.int32, 1, "C", readonly=True)]
FloatsIn = Annotated[np.ndarray, types.Array(types.float64, 1, "C", readonly=True)]
HalfMatrixIn = Annotated[np.ndarray, types.Array(types.uint32, 2, "C", readonly=True)]
HalvesIn = Annotated[np.ndarray, types.Array(types.uint32, 1, "C", readonly=True)]
ShortsIn = Annotated[np.ndarray, types.Array(types.uint16, 1, "C", readonly=True)]
MatrixIn = Annotated[np.ndarray, types.Array(types.uint64, 2, "C", readonly=True)]
Bytes = Annotated[np.ndarray, types.uint8[::1]]
Words = Annotated[np.ndarray, types.uint64[::1]]
Index = Annotated[np.ndarray, types.int64[::1]]
Ints = Annotated[np.ndarray, types.int32[::1]]
Halves = Annotated[np.ndarray, types.uint32[::1]]
Shorts = Annotated[np.ndarray, types.uint16[::1]]
Floats = Annotated[np.ndarray, types.float64[::1]]
Matrix = Annotated[np.ndarray, types.uint64[:, ::1]]
HalfMatrix = Annotated[np.ndarray, types.uint32[:, ::1]]
IntMatrix = Annotated[np.ndarray, types.int32[:, ::1]]

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}

# Kernels fill arrays that the caller allocates, so they need no reference counts (_nrt).
# There is no parallel=True: Numba's thread pool is unsafe under concurrent callers.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


_config: Any = numba.config

# What the kernels are compiled for. Set but empty, as for a generic CPU, it means none.
CPU_FEATURES: str = (
    get_host_cpu_features() if _config.CPU_FEATURES is None else _config.CPU_FEATURES
)


def _sources(folder: Traversable) -> Iterator[bytes]:
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.endswith(".py"):
            yield path.read_bytes()
        elif path.is_dir() and path.name != "__pycache__":
            yield from _sources(path)


@functools.cache
def _source_digest() -> str:
    """Of all that a kernel's code depends on. The features decide the widths of lanes."""
    digest = xxhash.xxh64(CPU_FEATURES.encode(), seed=bool(_config.BOUNDSCHECK))
    for source in _sources(resources.files(__package__)):
        digest.update(source)
    return digest.hexdigest()


def _types(owner: Any) -> tuple[Any, ...]:
    """Of a function's parameters or a NamedTuple's fields. A field's array must be writable."""
    hints = get_type_hints(owner, include_extras=True)
    return tuple(
        types.BaseTuple.from_types(_types(hint), hint)
        if hasattr(hint, "_fields")
        else _SCALARS.get(hint) or get_args(hint)[1]
        for hint in map(hints.__getitem__, inspect.signature(owner).parameters)
    )


def _compile(function: Callable[..., Any]) -> Callable[..., Any]:
    arguments = _types(function)
    # Numba names a cache file after the function and watches only that function's own file. With
    # the digest in the name, a change to any helper or constant also leads to a new file.
    function.__qualname__ = f"{function.__name__}_{_source_digest()}"
    cached = functools.partial(numba.njit(arguments, cache=True, **_OPTIONS), function)
    with contextlib.suppress(Exception):
        return cached()
    with contextlib.suppress(Exception):  # a damaged cache fails in as many ways as a pickle can
        FunctionCache(function).flush()
        return cached()
    return numba.njit(arguments, **_OPTIONS)(function)  # nowhere to keep a cache


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` at its first call, for exactly its annotated types.

    One signature a kernel also means that processes which race to fill the cache write the same
    file, whoever wins.
    """
    lock = threading.Lock()
    compiled = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            with lock:
                compiled = compiled or _compile(function)
        return compiled(*arguments)

    return call  # type: ignore[return-value]


def helper[F: Callable[..., Any]](function: F) -> F:
    """Mark a function that only kernels call. LLVM inlines it."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "forceinline": True, **_OPTIONS}
    return numba.njit(**options)(function)
