"""The UDFs that turn a slip in a join's call or input into an error."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..columns import arguments, arrays, sql_types
from ..errors import Advice, MinhashError
from ..joins.spec import JoinOptions
from .declaring import Options, udf
from .joins import options_of
from .routes import slices_for
from .slips import check_expression

_NUMBER_THE_ROWS = Advice(
    "use a key column, or number the rows with row_number() OVER ()",
    *["use a key column, or give none to number the rows"] * 2,
)


def check_call(options: Options, fault: str | None = None) -> JoinOptions:
    """Check the options, then raise the fault that SQL found in the input, if any."""
    chosen = options_of(options)
    chosen.rule()
    if "sample" in options:
        arguments.integer("sample", options["sample"], 2, 1_000_000)
    if "distance" in options:
        arguments.integer("distance", options["distance"], 0, 128)
    if fault:
        cause, numbering, _ = fault.partition("; use a key column")
        raise MinhashError(cause, _NUMBER_THE_ROWS if numbering else None)
    return chosen


@udf("_lsh_accepts", "BOOLEAN")
def accepts(expressions: pa.Array, row_type: pa.Array, _: Options) -> pa.Array:
    """True, unless the text of one of the caller's expressions shows a slip."""
    columns = {name.lower() for name in sql_types.parse(row_type[0].as_py()).keys}
    for name, text in expressions[0].as_py().items():
        check_expression(name, text, columns)
    return arrays.from_flags(np.ones(len(expressions), bool))


def _check_sides(sides: list[dict[str, Any]], options: JoinOptions) -> None:
    for side in sides:
        options.check_lists(side["shortest"], side["longest"], side["wide"])
    if len(sides) == 2:
        left, right = sorted(sides, key=lambda side: side["is_right"])
        options.check_two_sources(
            sql_types.parse(left["type"]),
            sql_types.parse(right["type"]),
            left["longest"],
            right["longest"],
        )


@udf(
    "_lsh_inspect",
    "STRUCT(slices INTEGER, right_rows INTEGER, first_set INTEGER,"
    " bands_used INTEGER, rows_used INTEGER)",
    volatile=True,
)
def inspect(tables: pa.Array, faults: pa.Array, options: Options) -> pa.Array:
    """Check the input as a whole. `slices` is 0 if all of it fits in one part."""
    chosen, sides = check_call(options, faults[0].as_py()), tables[0].as_py() or []
    _check_sides(sides, chosen)
    sets, elements = (sum(side[name] or 0 for side in sides) for name in ("sets", "elements"))
    rule = chosen.rule(max((side["longest"] or 0 for side in sides), default=0))
    fields = {
        "slices": slices_for(sets, elements, rule.bands, options),
        "right_rows": sum(side["total"] for side in sides if side["is_right"]),
        "first_set": min((side["first_set"] for side in sides if side["sets"]), default=0),
        "bands_used": rule.bands,
        "rows_used": rule.rows,
    }
    return arrays.from_fields(**{name: np.array([x], np.int32) for name, x in fields.items()})
