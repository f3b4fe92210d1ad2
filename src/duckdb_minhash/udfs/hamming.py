"""The UDFs behind sql/simhash.sql."""

import numpy as np
import pyarrow as pa

from .. import defaults
from ..columns import arrays, fingerprints, sql_types
from ..columns.arguments import integer
from ..kernels.sketch import hamming
from .declaring import Options, udf
from .stages import check_id_fault, check_once
from .tasks import given_options


def _simhash(source: pa.Array, words: int, options: Options) -> tuple[np.ndarray, np.ndarray]:
    return fingerprints.fingerprints(
        source, sql_types.parse(options["type"]), words, options["threads"]
    )


@udf("_minhash_simhash", "UBIGINT")
def simhash64(source: pa.Array, options: Options) -> pa.Array:
    prints, present = _simhash(source, 1, options)
    return arrays.from_numbers(prints[:, 0], present)


@udf("_minhash_simhash_halves", "UBIGINT[]")
def simhash128(source: pa.Array, options: Options) -> pa.Array:
    prints, present = _simhash(source, 2, options)
    halves = arrays.from_numbers(prints.ravel())
    return arrays.from_items(halves, np.arange(0, prints.size + 1, 2), present)


@udf(
    "_simhash_close_pairs",
    "STRUCT(a_low UBIGINT, a_high UBIGINT, b_low UBIGINT, b_high UBIGINT, distance INTEGER)[]",
)
def close_pairs(tables: pa.Array, faults: pa.Array, options: Options) -> pa.Array:
    most = integer("distance", given_options(options).get("distance", defaults.DISTANCE), 0, 128)
    check_once(tables)
    check_id_fault(["id"], faults)
    table, _ = arrays.items(tables)
    low, high = (arrays.numbers(arrays.field(table, x), np.uint64) for x in ("low", "high"))
    a, b, distance = hamming.close_pairs(np.column_stack([low, high]), most, options["threads"])
    halves = {"a_low": low[a], "a_high": high[a], "b_low": low[b], "b_high": high[b]}
    return arrays.from_items(arrays.from_fields(**halves, distance=distance), np.array([0, a.size]))
