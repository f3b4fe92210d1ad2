"""The UDFs behind sql/internal/stages.sql. Each takes a job's number first."""

import functools
import itertools
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from ..columns import arrays, sql_types
from ..errors import MinhashError, blaming, remember
from ..joins import checks
from . import running
from .declaring import Options, declare, udf
from .running import Running
from .tasks import TASKS, given_options

_HANDLES = 1 << 16
_STEPS = 128 * 2048
_FIRST_SECONDS = 0.5
_PATIENCE = 0.08  # a step takes this share of the time so far, so that the steps last half a day
_REPEATED = (
    "the call must not depend on an outer row, got one that DuckDB runs for each; write it in a "
    "CTE or a table outside the subquery or LATERAL, and join with that"
)

_tickets = itertools.count()


def _each(value: int, count: int) -> pa.Array:
    return arrays.from_numbers(np.full(count, value))


@contextmanager
def working_on(jobs: pa.Array) -> Iterator[tuple[int, Running]]:
    """The one job of a call, and its number. If the call raises, the job is forgotten."""
    numbers = arrays.numbers(jobs, np.int64)
    number, packed = numbers.item(0), numbers.tobytes()
    try:
        found = running.find(number)
        with blaming(found.function, "sql"):
            if packed[8:] != packed[:-8]:
                raise MinhashError(_REPEATED)
            yield number, found
    except BaseException as error:
        for each in set(numbers.tolist()):
            running.JOBS.pop(each, None)
        if isinstance(error, MinhashError):
            remember(error)
        raise


def job_udf(name: str, returns: str = "BIGINT", once: bool = False) -> Callable[[Any], Any]:
    """Declare a UDF that gets a Running, then its other columns.

    It returns an array, an integer for every row, or nothing for the job's number. A recursive CTE
    repeats stages of a job that has finished; one that is to run `once` is then passed over.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(jobs: pa.Array, *columns: pa.Array) -> pa.Array:
            with working_on(jobs) as (number, found):
                result = None if once and found.job.results else function(found, *columns)
            if isinstance(result, pa.Array):
                return result
            return _each(number if result is None else result, len(jobs))

        declare(name, returns, call, like=function)
        return function

    return decorate


def check_once(column: pa.Array) -> None:
    """A stage has one row, unless DuckDB repeats it for each row of an outer query."""
    if len(column) > 1:
        raise MinhashError(_REPEATED)


def _ticket(anchor: pa.Array) -> pa.Array:
    return _each(next(_tickets), len(anchor))


declare("_lsh_ticket", "BIGINT", _ticket)


@udf("_lsh_begin", "BIGINT")
def begin(once: pa.Array, ticket: pa.Array, calls: pa.Array, named: Options) -> pa.Array:
    check_once(once)
    call = json.loads(calls[0].as_py())
    options = call["options"]
    running.forget(options["connection"], options["time"])
    given = given_options(*options["given"])
    job, id_names = TASKS[options["task"]](given, call.get("index"), running.resources(options))
    owner = bool(given.get("one_table")), options["connection"], options["time"]
    return _each(running.add(Running(job, named["function"], id_names, *owner)), 1)


@functools.lru_cache(4)
def _handles(block: int) -> pa.Array:
    """Enough for any call that begins in a block. Made for each, they would cost it the GIL."""
    return arrays.from_numbers((np.arange(2 * _HANDLES) + block * _HANDLES).astype(np.int32))


def _feed(jobs: pa.Array, labels: pa.Array, source: pa.Array, kind: pa.Array) -> pa.Array:
    """Each row's handle. The NULLs that pad a long text have no job."""
    real = None
    if jobs.null_count:
        if not (real := arrays.valid(jobs)).any():
            return pa.nulls(len(jobs), pa.int32())
        jobs, labels, source = (x.filter(arrays.from_flags(real)) for x in (jobs, labels, source))
    with working_on(jobs) as (_, found):
        if found.job.results:
            raise MinhashError(
                "the table must not change within a query, got the rows of a recursive CTE; "
                "run each step as a query of its own"
            )
        first = found.job.tables[-1].feed(source, sql_types.parse(kind[0].as_py()), labels)
    if real is None:
        return _handles(first // _HANDLES).slice(first % _HANDLES, len(jobs))
    return arrays.from_numbers(np.cumsum(real, dtype=np.int32) + (first - 1), real)


declare("_lsh_feed", "INTEGER", _feed)


def _check_fed(found: Running, counts: pa.Array) -> None:
    """DuckDB has counted the rows too. If it fed each several times, or once for many, stop."""
    fed = sum(table.count for table in found.job.tables)
    check_once(counts)
    if fed > counts[0].as_py():
        raise MinhashError(_REPEATED)
    if fed < counts[0].as_py():
        checks.refuse_id(found.id_names[len(found.job.tables) - 1], "one value", counts[0].as_py())


@job_udf("_lsh_next_table", once=True)
def next_table(found: Running, counts: pa.Array) -> None:
    _check_fed(found, counts)
    found.job.next_table()


@job_udf("_lsh_relabel", once=True)
def relabel(
    found: Running, sides: pa.Array, handles: pa.Array, labels: pa.Array, scopes: pa.Array
) -> None:
    columns = [arrays.numbers(handles, np.int32)]
    columns += [arrays.numbers(x, np.int64) for x in (labels, scopes)]
    for side, table in enumerate(found.job.tables):
        own = arrays.numbers(sides, np.int32) == side
        table.relabel(*(column[own] for column in columns))


def check_id_fault(names: list[str], faults: pa.Array) -> None:
    """Raise what _lsh_id_fault found."""
    if fault := faults[0].as_py():
        checks.refuse_id(names[fault["is_right"]], fault["id"], fault["count"])


@job_udf("_lsh_start")
def start(
    found: Running,
    counts: pa.Array,
    relabelled: pa.Array,
    one: pa.Array,
    other: pa.Array,
    faults: pa.Array,
) -> int:
    """The number of steps to take. `one` and `other` are the types of `within`'s values."""
    if found.job.results:
        return 1
    _check_fed(found, counts)
    first, last = found.job.tables[0], found.job.tables[-1]
    found.job.close_table()
    if found.one_table and first.count != last.count:
        raise MinhashError(
            f"both sides are one table, but it gave {first.count} rows and then {last.count}; "
            "a stream can be read only once, so store it in a table first"
        )
    check_id_fault(found.id_names, faults)
    if one[0].is_valid:
        checks.check_scopes(sql_types.parse(one[0].as_py()), sql_types.parse(other[0].as_py()))
    found.job.start(found.id_names)
    found.began = time.monotonic()
    found.job.work(_FIRST_SECONDS)
    return 1 if found.job.results else _STEPS


@job_udf("_lsh_step")
def step(found: Running, steps: pa.Array) -> None:
    found.job.work(max(_FIRST_SECONDS, _PATIENCE * (time.monotonic() - found.began)))
