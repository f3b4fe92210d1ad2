"""The time and the memory that a large MinHashLSH takes to save and to load."""

import re
import tempfile
import time
from pathlib import Path

import numpy as np

import duckdb_minhash as dm

from .harness import Table, isolated

KEYS = (100_000, 1_000_000)


def _timed(work):
    start = time.perf_counter()
    result = work()
    seconds, status = time.perf_counter() - start, Path("/proc/self/status").read_text()
    return result, (seconds, int(re.search(r"VmRSS:\s+(\d+)", status)[1]) * 1024 / 1e6)


def _save(path, keys):
    index, random = dm.MinHashLSH(), np.random.default_rng(0)
    for key in range(keys):
        index.insert(key, random.integers(1 << 62, size=index.num_perm))
    return _timed(lambda: index.save(path))[1]


def _load(path, keys):
    load = dm.MinHashLSH.load  # imports are not timed
    index, measured = _timed(lambda: load(path))
    assert len(index) == keys
    return measured


def run(folder):
    table = Table(
        "A saved MinHashLSH, 128 positions; memory is the whole process's",
        *["keys", "call", "seconds", "file MB", "MB held afterwards", "peak MB"],
    )
    for keys in KEYS:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "index.parquet")
            for name, step in (("save (the peak includes inserting)", _save), ("load", _load)):
                (seconds, held), peak = isolated(step, path, keys)
                sizes = (f"{mb:,.0f}" for mb in (path.stat().st_size / 1e6, held, peak))
                table.row(f"{keys:,}", name, f"{seconds:.2f}", *sizes)
