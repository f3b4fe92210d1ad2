"""Users' names and values as SQL text."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from ..columns.sql_types import quoted as identifier


def literal(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, Real):
        return f"'{float(value)!r}'::DOUBLE"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        fields = (f"{identifier(name)}: {literal(own)}" for name, own in value.items())
        return f"{{{', '.join(fields)}}}"
    return "'" + str(value).replace("'", "''") + "'"


def named(**options: Any) -> str:
    """Named arguments to follow a call's others. Those that are None are left out."""
    given = {name: value for name, value in options.items() if value is not None}
    return "".join(f", {identifier(name)} := {literal(value)}" for name, value in given.items())
