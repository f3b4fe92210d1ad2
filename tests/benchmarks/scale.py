"""Hot buckets, and tables larger than memory. The tables are made up."""

import tempfile
from pathlib import Path

from . import synthetic
from .harness import Table, best_query, database, isolated, ms, ratio

MILLION = 1_000_000
HOT = {
    "unrelated": synthetic.words(20),
    "equal": synthetic.template(20, 0),
    "20 shared, 1 unique": synthetic.template(20, 1),
    "60 shared, 1 unique": synthetic.template(60, 1),
    "16 shared, 4 unique": synthetic.template(16, 4),
}
CALLS = {
    "lsh_self_join": "lsh_self_join('docs', id, body)",
    "exact lsh_self_join": "lsh_self_join('docs', id, body, recall := 1)",
    "lsh_dedup": "lsh_dedup('docs', id, body)",
    "lsh_clusters": "lsh_clusters('docs', id, body)",
    "lsh_join": "lsh_join('even', id, body, 'odd', id, body)",
    "lsh_join, top 1": "lsh_join('even', id, body, 'odd', id, body, top := 1)",
}
HALVES = """CREATE OR REPLACE TEMP VIEW even AS FROM docs WHERE id % 2 = 0;
            CREATE OR REPLACE TEMP VIEW odd AS FROM docs WHERE id % 2 = 1"""


def seconds(con, call, repeats=2):
    return best_query(con, f"SELECT max(COLUMNS(*)) FROM {call}", repeats=repeats, patience=8)


def hot_buckets():
    names = ["lsh_dedup", "lsh_clusters", "lsh_join, top 1"]
    table, con, plain = Table("A million rows, ms", "rows", *names), database(), None
    for shape, body in HOT.items():
        synthetic.create(con, "docs", MILLION, body)
        con.execute(HALVES)
        times = [seconds(con, CALLS[name]) for name in names]
        plain = plain or times
        table.row(shape, *(f"{ms(t)} ({ratio(t, p)})" for t, p in zip(times, plain, strict=True)))
    synthetic.create(con, "docs", MILLION, synthetic.natural(10))
    con.execute("CREATE TABLE prints AS SELECT id, simhash(body) AS print FROM docs")
    table = Table("A million short texts", "call", "ms", "pairs")
    for call in CALLS["lsh_self_join"], "simhash_self_join('prints', id, print)":
        ((pairs,),) = con.execute(f"SELECT count(*) FROM {call}").fetchall()
        table.row(call.split("(")[0], ms(seconds(con, call)), f"{pairs:,}")


def one_prompt():
    """Rows of 210 tokens: all their own, or the same 200 and ten from a vocabulary of 3,000."""
    table, con = Table("100,000 rows, lsh_dedup", "rows", "ms", "stay"), database()
    behind = f"{synthetic.template(200, 0)} || ' ' || {synthetic.words(10, vocabulary=3000)}"
    for shape, body in {"unrelated": synthetic.words(210), "behind one prompt": behind}.items():
        synthetic.create(con, "docs", 100_000, body)
        ((stay,),) = con.execute(f"SELECT count(*) FROM {CALLS['lsh_dedup']}").fetchall()
        table.row(shape, ms(seconds(con, CALLS["lsh_dedup"], 4)), f"{stay:,}")


def _limited(path, name, limit="1GB"):
    con = database(memory_limit=limit, temp_directory=f"{path}.tmp")
    con.execute(f"CREATE TEMP VIEW docs AS FROM '{path}' LIMIT 2000; {HALVES}")
    seconds(con, CALLS[name], 1)
    con.execute(f"CREATE OR REPLACE TEMP VIEW docs AS FROM '{path}'")
    return seconds(con, CALLS[name], 1)


def beyond_memory():
    """Rows of 42 tokens, with one near copy in ten rows.

    In the linked table, a quarter of the rows also slide along one long sequence of tokens, so that
    they are one component, not only of shared buckets but of matches.
    """
    near = synthetic.words(41, "(i - (i % 10 = 1)::INTEGER)") + " || ' n' || i"
    sliding = "array_to_string(['w' || (1000000 + i // 4 + x) FOR x IN range(42)], ' ')"
    shapes = {
        "scattered": near,
        "a quarter linked": f"CASE WHEN i % 4 = 3 THEN {sliding} ELSE {near} END",
    }
    columns = "table", "call", "300,000 rows, s", "3 million, s", "ratio", "peak MB"
    table = Table("Under memory_limit = '1GB'", *columns)
    for shape, body in shapes.items():
        with tempfile.TemporaryDirectory() as folder, database() as con:
            paths = [Path(folder, f"rows{rows}.parquet") for rows in (300_000, 3 * MILLION)]
            for path in paths:
                rows = f"SELECT hash(i) AS id, {body} AS body FROM range({path.stem[4:]}) t(i)"
                con.execute(f"COPY ({rows}) TO '{path}'")
            exact = ["exact lsh_self_join"] * (shape == "scattered")
            for name in ("lsh_self_join", "lsh_join", "lsh_dedup", *exact):
                (small, _), (large, peak) = (isolated(_limited, path, name) for path in paths)
                times = f"{small:.1f}", f"{large:.1f}", ratio(large, small)
                table.row(shape, name, *times, round(peak))


def run(folder):
    hot_buckets()
    one_prompt()
    beyond_memory()
