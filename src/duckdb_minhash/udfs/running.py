"""The jobs that queries are running, by number.

DuckDB does not say when a query ends, and a recursive CTE reads a result many times. So a job is
forgotten when it raises, when its connection begins one in a later transaction or is itself gone,
when it has been idle for an hour, or when it has been read whole and many newer ones have too. A
finished job holds only its result. What jobs hold counts against the budget of new ones.
"""

import itertools
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import MinhashError
from ..joins.job import Job, Resources
from ..kernels import parallel

LARGEST_PART = 4 << 30

_IDLE_SECONDS = 3600
_MOST_READ = 16  # jobs that are kept although they have been read whole
_UNITS = {"bytes": 0, "KiB": 10, "MiB": 20, "GiB": 30, "TiB": 40}


@dataclass
class Running:
    job: Job
    function: str
    id_names: list[str]
    one_table: bool  # both sides name the same table
    connection: str
    transaction: int
    used: float = field(default_factory=time.monotonic)
    began: float = 0.0  # its search
    is_read: bool = False  # to its last row


JOBS: dict[int, Running] = {}  # changed by single calls, which the GIL makes atomic
_numbers = itertools.count(1)


def forget(connection: str, but_for_transaction: int | None = None) -> None:
    """Forget a connection's jobs, and the stale ones of any."""
    for number, other in JOBS.copy().items():
        ended = other.connection == connection and other.transaction != but_for_transaction
        if ended or time.monotonic() - other.used > _IDLE_SECONDS:
            JOBS.pop(number, None)
    read = sorted((other.used, number) for number, other in JOBS.copy().items() if other.is_read)
    for _, number in read[:-_MOST_READ]:
        JOBS.pop(number, None)


def resources(options: dict[str, Any]) -> Resources:
    """A job's share of DuckDB's settings."""
    amount, _, unit = options["memory"].partition(" ")
    limit = int(float(amount) * 2 ** _UNITS[unit]) if unit in _UNITS else 2**50
    held = sum(other.job.held for other in JOBS.copy().values())
    folder = None
    if options["folder"]:  # DuckDB makes its folder only when it spills, and removes it later
        wanted = Path(options["folder"]).expanduser().absolute()
        folder = next(path for path in (wanted, *wanted.parents) if path.is_dir())
    threads = min(options["threads"], parallel.CORES)
    return Resources(threads, limit // 8 - held, min(limit // 4, LARGEST_PART), folder)


def add(running: Running) -> int:
    number = next(_numbers)
    JOBS[number] = running
    return number


def find(number: int) -> Running:
    if (running := JOBS.get(number)) is None:
        raise MinhashError(
            "a search's result was asked for long after its last use; store it first, in a table "
            "or a CTE that is AS MATERIALIZED"
        )
    running.used = time.monotonic()
    return running


def progress(connection: str) -> tuple[int, float | None] | None:
    """Of a connection's latest job: the rows that it has taken in, and its search's share done."""
    jobs = [
        other.job
        for other in JOBS.copy().values()
        if other.connection == connection and not other.is_read
    ]
    return (sum(table.count for table in jobs[-1].tables), jobs[-1].share) if jobs else None
