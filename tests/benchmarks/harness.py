"""Timing, peak memory and tables. A suite is a module with a function run(folder)."""

import math
import multiprocessing
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq

import duckdb_minhash
from duckdb_minhash.queries.quoting import literal


def text_corpora(folder):
    """Each Parquet file that has a text column `body`, by name."""
    paths = sorted(Path(folder).glob("*.parquet"))
    return {path.stem: path for path in paths if "body" in pq.read_schema(path).names}


def texts(path):
    return pq.read_table(path, columns=["body"])["body"].cast(pa.string()).fill_null("")


def database(path=None, **config):
    """A connection; with a path, it has that corpus as docs(id, body), with ids from 0."""
    con = duckdb_minhash.connect(config=config)
    con.execute("SET enable_progress_bar = false")
    if path:
        con.execute(loading(path))
    return con


def best(work, repeats=5, patience=3.0):
    """The least seconds that work() took. It is repeated until it has used up `patience`."""
    times = []
    while len(times) < repeats and sum(times) < patience:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def best_query(con, sql, **limits):
    return best(lambda: con.execute(sql).fetchall(), **limits)


_TIMING = """
import sys, time, duckdb_minhash
con, times = duckdb_minhash.connect(), []
con.execute("SET enable_progress_bar = false; " + sys.argv[1])
while len(times) < 3 or (len(times) < 12 and sum(times[1:]) < 3):
    start = time.perf_counter()
    con.sql(sys.argv[2]).to_arrow_table()
    times.append(time.perf_counter() - start)
print(min(times))"""


def in_release(setup, query, earlier=False):
    """A query's least seconds in a new process. `earlier` runs the checkout in $EARLIER."""
    if earlier and "EARLIER" not in os.environ:
        return math.nan
    source = {"PYTHONPATH": str(Path(os.environ["EARLIER"], "src"))} if earlier else {}
    command = [sys.executable, "-c", _TIMING, setup, query]
    return float(subprocess.check_output(command, env={**os.environ, **source}))


def loading(path):
    return (
        "CREATE TABLE docs AS SELECT row_number() OVER () - 1 AS id, body "
        f"FROM read_parquet({literal(str(path))})"
    )


def peak_megabytes():
    status = Path("/proc/self/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6


def _measured(function, arguments):
    return function(*arguments), peak_megabytes()


def isolated(function, *arguments, cores=2, environment=None):
    """function(*arguments) in a new process on that many cores: its result, and its peak MB."""
    threads = dict.fromkeys(["RAYON_NUM_THREADS", "OMP_NUM_THREADS"], str(cores))
    settings = {"DO_NOT_TRACK": "1", "DAFT_PROGRESS_BAR": "0", **threads, **(environment or {})}
    allowed, spawn = os.sched_getaffinity(0), multiprocessing.get_context("spawn")
    # The process inherits both, so they hold before it imports anything.
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        with mock.patch.dict(os.environ, settings), ProcessPoolExecutor(1, spawn) as pool:
            return pool.submit(_measured, function, arguments).result()
    finally:
        os.sched_setaffinity(0, allowed)


class Table:
    """A Markdown table, printed a row at a time."""

    def __init__(self, title, *columns):
        print(f"\n### {title}\n")
        self.row(*columns)
        self.row("---", *["--:"] * (len(columns) - 1))

    def row(self, *cells):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def ms(seconds):
    return f"{seconds * 1000:,.0f}" if seconds >= 0.01 else f"{seconds * 1000:.2g}"


def ratio(slower, faster):
    value = slower / faster
    return f"{value:.0f}x" if value >= 20 else f"{value:.1f}x" if value >= 2 else f"{value:.2f}x"
