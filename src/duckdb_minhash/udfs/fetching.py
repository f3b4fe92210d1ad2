"""The UDFs by which DuckDB fetches a job's result, a slot at a time."""

import math

import numpy as np
import pyarrow as pa

from ..columns import arrays
from ..kernels import ragged
from .declaring import declare
from .running import Running
from .stages import job_udf, working_on

SLOT = 64  # rows of a result. DuckDB fetches 2,048 slots in one call


@job_udf("_lsh_finish")
def finish(found: Running) -> int:
    """The number of slots: at least one, so that an empty result is read too."""
    found.job.work(math.inf)
    assert found.job.results
    return found.job.results.size // SLOT + 1


def _fetcher(name: str, **columns: str) -> None:
    """Declare the UDF that gives each slot's rows of a result with these columns and SQL types."""
    kinds = {"BIGINT": np.int64, "DOUBLE": np.float64, "UINTEGER": np.uint32, "UTINYINT": np.uint8}
    nothing = [np.empty(0, kinds[kind]) for kind in columns.values()]
    fields = ", ".join(f'"{column}" {kind}' for column, kind in columns.items())

    def fetch(jobs: pa.Array, slots: pa.Array) -> pa.Array:
        with working_on(jobs) as (_, found):
            results, starts = found.job.results, SLOT * arrays.numbers(slots, np.int64)
            assert results
            stops = np.minimum(starts + SLOT, results.size)
            runs = np.split(np.arange(starts.size), np.flatnonzero(starts[1:] != stops[:-1]) + 1)
            pieces = [x for run in runs for x in results.read(starts[run[0]], stops[run[-1]])]
            whole = (
                pieces[0]
                if len(pieces) == 1
                else map(np.concatenate, zip(nothing, *pieces, strict=True))
            )
            rows = arrays.from_fields(**dict(zip(columns, whole, strict=True)))
            found.is_read |= stops.max() == results.size
        return arrays.from_items(rows, ragged.offsets_of(stops - starts))

    declare(name, f"STRUCT({fields})[]", fetch)


_PAIR = {"a": "BIGINT", "b": "BIGINT", "similarity": "DOUBLE"}
_fetcher("_lsh_fetch_pairs", **_PAIR)
_fetcher("_lsh_fetch_clusters", a="BIGINT", b="BIGINT", size="BIGINT")
_fetcher("_lsh_fetch_duplicates", **_PAIR, in_against="UTINYINT")
_fetcher("_lsh_fetch_keys", a="BIGINT", key="UINTEGER")
_COUNTS = "total_rows empty_rows copies bands rows largest_bucket estimated_pairs"
_fetcher("_lsh_fetch_profile", **dict.fromkeys(_COUNTS.split(), "BIGINT"), measured_recall="DOUBLE")
_fetcher("_set_fetch_ranked", **_PAIR, rank="BIGINT")
_fetcher("_set_fetch_links", **_PAIR, has_a="UTINYINT", has_b="UTINYINT")
