"""A few new rows against a large history, with and without an index."""

import tempfile
from pathlib import Path

from . import synthetic
from .harness import Table, best_query, database, in_release, ms, ratio, text_corpora

DEDUP = "FROM lsh_duplicates('{}', id, body, against := 'history'{})"
INDEXED = ", index := 'history_index'"


def fill(con, folder, rows, template=False):
    """Each row is two real lines, so that rows are real text and yet mostly differ.

    One new row in five is a near copy of a stored one. With `template`, a tenth of all the rows
    are one form with a few words of their own.
    """
    paths = [str(path) for path in text_corpora(folder).values()]
    con.execute(
        """CREATE OR REPLACE TEMP TABLE lines AS SELECT row_number() OVER () - 1 AS n, body
           FROM (SELECT DISTINCT body FROM read_parquet(?, union_by_name := true)
                 WHERE strlen(body) BETWEEN 30 AND 130 ORDER BY body)""",
        [paths],
    )
    ((count,),) = con.execute("SELECT count(*) FROM lines").fetchall()
    form = f"{synthetic.template(40, 0)} || ' ' || {synthetic.words(8)}"
    body = f"CASE WHEN {template} AND i % 10 = 3 THEN {form} ELSE a.body || ' ' || b.body END"
    made = f"""FROM (SELECT i, {{0}} AS j FROM range({{1}}, {{2}}) t(i))
               JOIN lines a ON a.n = j % {count}
               JOIN lines b ON b.n = hash(j) % {count} ORDER BY i"""
    near = f"if(i % 5 = 0, hash(i) % {rows}, i)::BIGINT"
    con.execute(f"""
        CREATE OR REPLACE TABLE history AS SELECT i AS id, {body} AS body
        {made.format("i", 0, rows)};
        CREATE OR REPLACE TABLE new AS SELECT i AS id, {body} AS body
        {made.format(near, rows, rows + 1000)};
        CREATE OR REPLACE TABLE one AS FROM new LIMIT 1;
        CREATE OR REPLACE TABLE history_index AS FROM lsh_index('history', id, body); CHECKPOINT""")


def index_bytes(con, rows):
    blocks = "SELECT count(DISTINCT block_id) FROM pragma_storage_info('history_index')"
    return con.execute(blocks).fetchall()[0][0] * 262_144 // rows


def append(con, rows):
    for night in range(1, 101):
        con.execute(f"""
            CREATE OR REPLACE TEMP TABLE accepted AS
            SELECT id + {rows * night * 2} AS id, body || ' night {night} of many' AS body
            FROM history WHERE id BETWEEN {night * 1000} AND {night * 1000 + 999};
            INSERT INTO history FROM accepted;
            INSERT INTO history_index FROM lsh_index('accepted', id, body)""")
    con.execute("CHECKPOINT")


def measure(con, path, rows):
    """Hashing is timed as a signature of one position."""
    hashing = best_query(con, "SELECT count(minhash(body, 1, 'text')) FROM history")
    plain, many, one = (
        best_query(con, DEDUP.format(*how), repeats=9)
        for how in (("new", ""), ("new", INDEXED), ("one", INDEXED))
    )
    size = index_bytes(con, rows)
    con.execute("USE memory; DETACH stored")
    setup = f"ATTACH '{path}' AS stored (READ_ONLY); USE stored"
    join = "FROM lsh_join('{}', id, body, 'history', id, body, ngram := 2)".format
    before = [in_release(setup, join(x), earlier=True) for x in ("new", "one")]
    con.execute(f"ATTACH '{path}' AS stored; USE stored")
    indexed = (f"{ms(x)} ({ratio(y, x)})" for x, y in zip((many, one), before, strict=True))
    return f"{ms(plain)} ({ratio(plain, hashing)})", *indexed, size


def run(folder):
    columns = "1,000 rows, no index (/ hashing)", "1,000 rows, index (vs earlier)"
    columns += "one row, index (vs earlier)", "index bytes a row"
    table, con, million = Table("Against stored rows, ms", "history", *columns), database(), 10**6
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "stored.duckdb")
        con.execute(f"ATTACH '{path}' AS stored; USE stored")
        fill(con, folder, million)
        table.row("a million rows", *measure(con, path, million))
        append(con, million)
        table.row("after 100 appends of 1,000", *measure(con, path, million + 100_000))
        fill(con, folder, million, template=True)
        table.row("a tenth of one template", *measure(con, path, million))
        fill(con, folder, 10 * million)
        table.row("ten million rows", *measure(con, path, 10 * million))
