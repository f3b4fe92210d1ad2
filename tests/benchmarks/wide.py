"""Every function and macro over sizes, sources and options, to find the worst gap."""

import subprocess
import sys
import tempfile
import time

from . import synthetic
from .harness import Table, best_query, database, ms, ratio, text_corpora

SHAPES = [(100, 15), (10_000, 15), (5_000_000, 3), (50_000, 200), (10, 1_800_000)]
SCALARS = [
    *(f"minhash(body, {k})" for k in (16, 64, 100, 256)),
    *(f"minhash(body, 128, '{name}')" for name in ("ascii", "words", "chars")),
    "minhash(body, 128, 'text')",
    "minhash_tokens(body)",
    "set_jaccard(body, 'w1 w20 w300')",
    "set_containment(body, body || ' x')",
    "simhash(body)",
    "simhash128(body)",
]
MACROS = [
    *(f"lsh_self_join('docs', id, body, threshold := {t})" for t in (0.5, 0.8, 0.95)),
    "lsh_join('docs', id, body, 'docs', id, body, top := 1)",
    *(f"lsh_{name}('docs', id, body)" for name in ("duplicates", "dedup", "clusters", "profile")),
]
IN_SQL = {
    "minhash_similarity(a, b)": "list_sum([(x = b[i])::INTEGER FOR x, i IN a]) / 128",
    "minhash_bands(a, 16)": "[hash(i, a[i * 8 + 1 : i * 8 + 8]) FOR i IN range(16)]",
}
OF_SIGNATURES = ["minhash_merge(a, b)", "minhash_cardinality(a)"]


def count(con, expression, table="docs", **limits):
    return best_query(con, f"SELECT count({expression}) FROM {table}", **limits)


def shapes():
    times = {}
    with database() as con:  # so that no kernel is compiled while it is timed
        synthetic.create(con, "docs", 100, synthetic.natural(15))
        con.execute(f"SELECT {', '.join(SCALARS)} FROM docs").fetchall()
    for rows, tokens in SHAPES:
        with database() as con:
            body = synthetic.natural(tokens) if tokens > 3 else synthetic.words(3, "i // 2")
            synthetic.create(con, "docs", rows, body)
            for call in SCALARS:
                times.setdefault(call, []).append(count(con, call, repeats=3, patience=0.5))
            for call in MACROS:
                times.setdefault(call, []).append(count(con, "*", call, repeats=3, patience=0.5))
    names = [f"{rows:,} x {tokens:,}" for rows, tokens in SHAPES]
    table = Table("Rows x tokens, ms on two cores", "call", *names)
    for call, row in times.items():
        table.row("`" + call.replace("'docs', id, body", "...") + "`", *map(ms, row))


def sources(folder):
    names = "VARCHAR[]", "BIGINT[]", "JSON arrays", *(f"{x.split('(')[0]} vs SQL" for x in IN_SQL)
    table = Table("Other sources against text, and list functions, one core", "corpus", *names)
    for name, path in text_corpora(folder).items():
        with database(path, threads=1) as con:
            con.execute(r"""
                CREATE TABLE t AS SELECT body, regexp_extract_all(body, '\w+') AS strings,
                    [(hash(x) >> 24)::BIGINT FOR x IN strings] AS integers,
                    to_json(strings) AS arrays,
                    minhash(body, 128) AS a, minhash(body || ' x', 128) AS b FROM docs""")
            text = count(con, "minhash(body, 128)", "t")
            lists = [
                count(con, f"minhash({x}, 128)", "t") for x in ("strings", "integers", "arrays")
            ]
            gains = [
                ratio(count(con, sql, "t"), count(con, own, "t")) for own, sql in IN_SQL.items()
            ]
            table.row(name, *(ratio(text, x) for x in lists), *gains)


def signatures():
    con = database()
    synthetic.create(con, "docs", 200_000, synthetic.natural(15))
    con.execute("CREATE TABLE t AS SELECT id, minhash(body, 128) AS a, a AS b FROM docs")
    table = Table("On 200,000 signatures, two cores", "call", "ms")
    for call in [*IN_SQL, *OF_SIGNATURES]:
        table.row(f"`{call}`", ms(count(con, call, "t")))
    for call in ("minhash_agg(id, 128)", "minhash_merge_agg(a)"):
        grouped = f"(SELECT {call} AS s FROM t GROUP BY id // 10)"
        table.row(f"`{call}`, groups of 10", ms(count(con, "s", grouped)))
    join = "lsh_self_join('t', id, a, signatures := true)"
    table.row("`lsh_self_join(..., signatures := true)`", ms(count(con, "*", join)))


def start_up():
    table = Table("Import, connect and a first query, s", "query", "first ever", "kernels cached")
    queries = {
        "minhash": "SELECT minhash('a b', 128)",
        "lsh_self_join": "WITH t(i) AS (FROM range(9)) FROM lsh_self_join('t', i, 'a ' || i)",
    }
    for name, query in queries.items():
        with tempfile.TemporaryDirectory() as cache:
            script = f"""import os; os.environ["NUMBA_CACHE_DIR"] = {cache!r}
import duckdb_minhash; duckdb_minhash.connect().execute({query!r}).fetchall(); os._exit(0)"""
            times = []
            for _ in range(4):
                start = time.perf_counter()
                subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
                times.append(time.perf_counter() - start)
        table.row(name, f"{times[0]:.1f}", f"{min(times[1:]):.2f}")


def run(folder):
    start_up()
    sources(folder)
    signatures()
    shapes()
