"""What a second core gives, what only one thread can do, and what dividing a table costs."""

import time
from unittest import mock

from duckdb_minhash.kernels import parallel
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


def unshared(con, query):
    """On one core, the share of the time that is outside the tasks that threads would share.

    It counts all of DuckDB's time, though DuckDB shares some of that too.
    """
    inside, depth, run = 0.0, 0, parallel.run

    def timed(work, tasks, threads):
        nonlocal inside, depth
        tasks, start, depth = list(tasks), time.perf_counter(), depth + 1
        try:
            return run(work, tasks, 1)
        finally:
            depth -= 1
            inside += (time.perf_counter() - start) * (len(tasks) > 1 and not depth)

    resources = running.resources
    con.execute("SET threads = 1")
    with (
        mock.patch.object(parallel, "run", timed),
        mock.patch.object(running, "resources", lambda x: resources(x)._replace(threads=2)),
    ):
        total = best_query(con, query, repeats=1)
    return 1 - inside / total


def gains(con, title):
    def by_threads(query, counts=(1, 2, 16, 64)):
        return [best_query(con.execute(f"SET threads = {n}"), query, repeats=4) for n in counts]

    con.execute(VIEWS)
    md5 = by_threads("SELECT max(md5(body)) FROM docs", (1, 2))
    columns = "one core, ms", "gain from two", "of md5's", "16 threads / 2", "64 threads / 2"
    columns += "unshared", "projected for 16", "for 64"
    table = Table(f"{title}, where md5 gains {ratio(*md5)}", "call", *columns)
    for name, call in CALLS.items():
        query = f"SELECT count(COLUMNS(*)) FROM {call}"
        one, two, *many = by_threads(query)
        serial = unshared(con, query)
        projected = (ratio(1, serial + (1 - serial) / cores) for cores in (16, 64))
        gain = ratio(one, two), f"{one / two / (md5[0] / md5[1]):.0%}"
        table.row(name, ms(one), *gain, *(ratio(x, two) for x in many), f"{serial:.0%}", *projected)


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
    con, paths = database(), [str(path) for path in text_corpora(folder).values()]
    con.execute(
        """CREATE TABLE docs AS SELECT row_number() OVER () AS id, body
           FROM (SELECT DISTINCT body FROM read_parquet(?, union_by_name := true)
                 ORDER BY md5(body))""",
        [paths],
    )
    gains(con, "The distinct texts of all corpora")
    synthetic.create(con, "docs", 500_000, synthetic.natural(60))
    gains(con, "500,000 made-up rows of 61 tokens")
    in_parts(folder)
