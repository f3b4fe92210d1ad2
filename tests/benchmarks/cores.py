"""What a second core gives, what only one thread can do, and what dividing a table costs."""

import functools
import tempfile
import time
from collections import Counter
from unittest import mock

from duckdb_minhash.kernels import parallel
from duckdb_minhash.plugin import UDFS
from duckdb_minhash.udfs import running

from . import synthetic
from .harness import Table, best, best_query, database, ms, ratio, text_corpora

CALLS = {
    "lsh_self_join": "lsh_self_join('docs', id, body)",
    "lsh_self_join, exact": "lsh_self_join('docs', id, body, recall := 1)",
    "lsh_join, top 1": "lsh_join('even', id, body, 'odd', id, body, top := 1)",
    "lsh_clusters": "lsh_clusters('docs', id, body)",
    "lsh_clusters at 0.5": "lsh_clusters('docs', id, body, threshold := 0.5)",
    "lsh_dedup": "lsh_dedup('docs', id, body)",
    "set_nearest": "set_nearest('few', id, body, 'odd', id, body)",
}
VIEWS = """CREATE OR REPLACE VIEW even AS FROM docs WHERE id % 2 = 0;
           CREATE OR REPLACE VIEW odd AS FROM docs WHERE id % 2 = 1;
           CREATE OR REPLACE TABLE few AS FROM even LIMIT 20000"""


def opened(path):
    return database(path).execute(VIEWS)


def unshared(query, path):
    """On one core, the shares of the time that threads would not share, by stage.

    They are planning; all else that DuckDB does, though it shares some of that; and what the
    UDFs do outside their tasks. A task that has no other beside it is not shared.
    """
    spent, began = Counter(), []

    def timed(name, function, counts=lambda *_: True):
        @functools.wraps(function)
        def call(*arguments):
            if name in began or not counts(*arguments):
                return function(*arguments)
            began.append(name)
            start = time.perf_counter()
            spent.setdefault(f"first {name}", start)
            try:
                return function(*arguments)
            finally:
                spent[began.pop()] += time.perf_counter() - start

        return call

    def has_company(backlog, leaving=None):
        return backlog._threads > 1 and (leaving is not None or len(backlog._tasks) > 1)

    udfs = {
        name: udf._replace(function=timed("udf", udf.function))
        for name, udf in UDFS.items()
        if name != "_lsh_ticket"  # which is called while planning
    }
    resources, drain = running.resources, timed("task", parallel.Backlog._drain, has_company)
    with (
        mock.patch.dict(UDFS, udfs),
        mock.patch.object(parallel.Backlog, "_drain", drain),
        mock.patch.object(parallel._Workers, "ask", lambda *_: []),
        mock.patch.object(running, "resources", lambda x: resources(x)._replace(threads=2)),
    ):
        con, runs = opened(path).execute("SET threads = 1"), []
        for _ in range(3):
            spent.clear()
            start = time.perf_counter()
            con.execute(query).fetchall()
            total, plan = time.perf_counter() - start, spent["first udf"] - start
            runs.append((total, plan, total - plan - spent["udf"], spent["udf"] - spent["task"]))
    total, *stages = min(runs)
    return [seconds / total for seconds in stages]


def gains(title, path):
    def by_threads(query, counts=(1, 2, 16, 64)):
        """In two rounds, so that neither a first run nor a slow spell decides a ratio."""
        times = [
            best_query(con.execute(f"SET threads = {n}"), query, repeats=3, patience=1.5)
            for n in 2 * counts
        ]
        return list(map(min, times[: len(counts)], times[len(counts) :], strict=True))

    con = opened(path)
    md5 = by_threads("SELECT max(md5(body)) FROM docs", (1, 2))
    columns = "one core, ms", "gain from two", "of md5's", "16 threads / 2", "64 threads / 2"
    columns += "planning", "DuckDB", "Python", "unshared", "projected for 16", "for 64"
    table = Table(f"{title}, where md5 gains {ratio(*md5)}", "call", *columns)
    for name, call in CALLS.items():
        query = f"SELECT count(COLUMNS(*)) FROM {call}"
        one, two, *many = by_threads(query)
        stages = unshared(query, path)
        serial = sum(stages)
        projected = (ratio(1, serial + (1 - serial) / cores) for cores in (16, 64))
        gain = ratio(one, two), f"{one / two / (md5[0] / md5[1]):.0%}"
        shares = (f"{share:.0%}" for share in (*stages, serial))
        table.row(name, ms(one), *gain, *(ratio(x, two) for x in many), *shares, *projected)


def in_parts(folder):
    table = Table("Divided into parts of 16 MB, CPU time at 0.5", "corpus", "pairs", "dedup")
    for name, path in text_corpora(folder).items():
        con, cells = database(path, threads=1), []
        for macro in ("lsh_self_join", "lsh_duplicates"):
            query = f"SELECT count(*) FROM {macro}('docs', id, body, threshold := 0.5)"
            whole = best(lambda con=con, query=query: con.execute(query).fetchall(), 2)
            with mock.patch.object(running, "LARGEST_PART", 16 << 20):
                cells.append(ratio(best_query(con, query, repeats=2), whole))
        table.row(name, *cells)


def run(folder):
    paths = [str(path) for path in text_corpora(folder).values()]
    distinct = f"SELECT DISTINCT body FROM read_parquet({paths}, union_by_name := true)"
    made_up = f"SELECT {synthetic.natural(60)} AS body FROM range(500000) t(i)"
    tables = {
        "The distinct texts of all corpora": f"{distinct} ORDER BY md5(body)",
        "500,000 made-up rows of 61 tokens": made_up,
    }
    for title, rows in tables.items():
        with tempfile.TemporaryDirectory() as scratch:
            database().sql(rows).write_parquet(path := f"{scratch}/docs.parquet")
            gains(title, path)
    in_parts(folder)
