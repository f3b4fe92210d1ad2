"""Named tuples of arrays as arguments of kernels, so that a search has few of them."""

from typing import Any, get_args, get_type_hints

from numba import types

_SCALARS = {int: types.int64, bool: types.boolean}


def type_of(bundle: Any) -> Any:
    """Numba's type for a NamedTuple whose fields are annotated like a kernel's parameters.

    Numba converts nothing inside one, so its arrays must be writable and contiguous.
    """
    hints = get_type_hints(bundle, include_extras=True).values()
    return types.NamedTuple([_SCALARS.get(hint) or get_args(hint)[1] for hint in hints], bundle)
