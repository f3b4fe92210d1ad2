"""The UDFs behind sql/simhash.sql."""

import numpy as np
import pyarrow as pa

from ..columns import arrays, fingerprints, sql_types
from ..kernels.sketch import hamming
from .checks import check_call
from .declaring import Options, udf
from .joins import as_lists, column, each_list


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
    volatile=True,
)
def close_pairs(tables: pa.Array, faults: pa.Array, options: Options) -> pa.Array:
    check_call(options, faults[0].as_py())
    (table,) = each_list(tables)
    low, high = (column(table, half, np.uint64) for half in ("low", "high"))
    prints = np.column_stack([low, high])
    a, b, distance = hamming.close_pairs(prints, int(options["distance"]), options["threads"])
    halves = {"a_low": low[a], "a_high": high[a], "b_low": low[b], "b_high": high[b]}
    return as_lists([arrays.from_fields(**halves, distance=distance)])
