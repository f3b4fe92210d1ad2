"""The set_* macros against their peers, from text to result on two cores.

SCALE shrinks every input. `decontaminate` needs Python 3.14: DECON_PYTHON can name one that has it.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from . import synthetic
from .harness import Table, best, database, isolated, ms, ratio, text_corpora

SCALE = float(os.environ.get("SCALE", 1))
CORES = 2
TABLES = "'a', id, body, 'b', id, body"
WEIGHTED = "tokenizer := 'chars', measure := 'idf_cosine', normalize := true"


def scaled(count):
    return max(int(count * SCALE), 10)


def timed(con, sql):
    con.sql(sql).to_arrow_table()  # compiles the kernels
    return best(lambda: con.sql(sql).to_arrow_table())


def quality(folder):
    table = Table("set_link, F1", "tables", "defaults", "best", "at threshold")
    for path in sorted(Path(folder).glob("linking/*.parquet")):
        con, rows = database(), pq.read_table(path).to_pylist()
        truth = {(row["id"], other) for row in rows for other in row["matches"] or ()}
        for name, side in (("a", "left"), ("b", "right")):
            con.execute(
                f"CREATE TABLE {name} AS FROM read_parquet(?) WHERE side = ?", [str(path), side]
            )

        def f1(options, con=con, truth=truth):
            query = (
                f"SELECT left_id, right_id FROM set_link({TABLES}{options}) WHERE similarity > 0"
            )
            found = set(con.sql(query).fetchall())
            return 2 * len(found & truth) / (len(found) + len(truth))

        top, threshold = max((f1(f", threshold := {t / 20}"), t / 20) for t in range(1, 20))
        table.row(path.stem, f"{f1(''):.3f}", f"{top:.3f}", threshold)


def halves(path, rows):
    """Two tables of distinct short texts, `rows` in all; None if the corpus has too few."""
    con = database(path)
    con.execute(f"""
        CREATE TABLE short AS SELECT row_number() OVER (ORDER BY md5(body)) AS id, body
        FROM (SELECT DISTINCT body[:60] AS body FROM docs WHERE length(body) > 3)
        QUALIFY id <= {rows};
        CREATE TABLE a AS FROM short WHERE id % 2 = 0;
        CREATE TABLE b AS FROM short WHERE id % 2 = 1""")
    return con if con.sql("FROM short").shape[0] >= 0.8 * rows else None


def by_sparse_dot_topn(a, b, top, **reading):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    matrix = TfidfVectorizer(binary=True, dtype=np.float32, **reading).fit_transform([*a, *b])
    return sp_matmul_topn(matrix[: len(a)], matrix[len(a) :].T.tocsr(), top, n_threads=CORES)


def nearest(path, rows, top):
    import polars_sim
    import string_grouper

    con = halves(path, rows)
    if con is None:
        return None
    frames = [con.sql(f"SELECT body FROM {name}").pl() for name in "ab"]
    a, b = (frame["body"].to_pandas() for frame in frames)
    call = f"FROM set_nearest({TABLES}, top := {top}"
    own = timed(con, f"{call}, {WEIGHTED})")
    words = timed(con, f"{call}, measure := 'idf_cosine', normalize := true)")
    options = {"max_n_matches": top, "min_similarity": 0.01, "number_of_processes": CORES}
    peers = [
        best(lambda: by_sparse_dot_topn(a, b, top, analyzer="char", ngram_range=(3, 3))),
        best(lambda: polars_sim.join_sim(*frames, on="body", top_n=top, threads=CORES)),
        best(lambda: string_grouper.match_strings(a, b, **options)),
    ]
    peer_words = best(lambda: by_sparse_dot_topn(a, b, top, token_pattern=r"\w+"))
    ratios = [ratio(seconds, own) for seconds in peers]
    return f"{len(a) + len(b):,}", top, ms(own), *ratios, ms(words), ratio(peer_words, words)


def growth(path, rows):
    con = halves(path, rows)
    calls = [
        f"set_nearest({TABLES}, {WEIGHTED})",
        "set_neighbors('short', id, body)",
        f"set_link({TABLES})",
    ]
    return con and [timed(con, f"FROM {call}") for call in calls]


def passages(con, megabytes):
    """b is a view of documents of 1 KB. Of a's 5,000 passages, one in fifty is cut from b."""
    rows, count, body = scaled(megabytes * 1000), scaled(5000), synthetic.zipf_words(200)
    con.execute(f"CREATE VIEW b AS SELECT i AS id, {body} AS body FROM range({rows}) t(i)")
    synthetic.create(
        con, "a", count, synthetic.zipf_words(40, f"(i * 7 + (i % 50 > 0)::INT * {rows})")
    )


DECON = """
import sys, time, decon
config = decon.Config(*(f"{sys.argv[1]}/{x}" for x in ("train", "evals", "out")), worker_threads=2)
start = time.perf_counter()
decon.detect(config)
print(time.perf_counter() - start)
"""


def by_decontaminate(con):
    python = os.environ.get("DECON_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "import decon"], capture_output=True).returncode:
        return None
    with tempfile.TemporaryDirectory() as folder:
        for name in ("train", "evals"):
            Path(folder, name).mkdir()
        for part in range(4 * CORES):  # it gives each thread whole files
            texts = f"SELECT body AS text FROM b WHERE id % {4 * CORES} = {part}"
            con.execute(f"COPY ({texts}) TO '{folder}/train/{part}.jsonl'")
        con.execute(f"""
            COPY (SELECT 'a' AS eval_key, id AS eval_instance_index, 'test' AS split,
                         id AS doc_id, body AS question FROM a) TO '{folder}/evals/a.jsonl'""")
        done = subprocess.run([python, "-c", DECON, folder], capture_output=True, check=True)
    return float(done.stdout.split()[-1])


def contained():
    con = database()
    passages(con, 100)
    con.execute("CREATE TABLE stored AS FROM b; DROP VIEW b; ALTER TABLE stored RENAME TO b")
    runs = "SELECT id, unnest(minhash_tokens(lower(body), 'words', 5)) AS run FROM"
    by_hand = f"""
        SELECT x.id, y.id, count(*)
        FROM ({runs} a) x JOIN ({runs} b) y USING (run) GROUP BY ALL"""
    return timed(con, f"FROM set_contained({TABLES})"), timed(con, by_hand), by_decontaminate(con)


def streamed(megabytes):
    con = database()
    passages(con, megabytes)
    return len(con.sql(f"FROM set_contained({TABLES})").fetchall())


def joinable():
    con = database()
    con.execute(f"""
        CREATE TABLE a AS SELECT i AS id, ['v' || (i // 6 * 50000 + x) FOR x IN range(
            1 + ({scaled(50_000)} ** (hash(i) / 2 ** 64))::INTEGER)] AS body
        FROM range(600) t(i)""")
    by_hand = """
        WITH v AS (SELECT id, len(body) AS size, unnest(body) AS value FROM a)
        SELECT x.id, y.id, count(*) / x.size AS share FROM v x JOIN v y USING (value)
        GROUP BY x.id, y.id, x.size HAVING share >= 0.5"""
    return timed(con, "FROM set_contained('a', id, body, 'a', id, body)"), timed(con, by_hand)


def repetitive(call):
    """Seconds for unrelated rows, then equal and templated ones on the left, right and both."""
    con, rows, seconds = database(), scaled(1_000_000), []
    plain = [synthetic.words(12, salt=salt) for salt in (0, 1)]
    pairs = [plain]
    for body in (synthetic.template(12, 0), synthetic.template(4, 8)):
        pairs += [(body, plain[1]), (plain[0], body), (body, body)]
    for i, (a, b) in enumerate(pairs):
        if "contained" in call and i == 3:  # its result is every pair
            seconds.append(None)
            continue
        synthetic.create(con, "a", rows, a)
        synthetic.create(con, "b", rows, b)
        seconds.append(timed(con, f"SELECT count(*) FROM {call}"))
    return seconds


def run(folder):
    quality(folder)
    peers = "sparse_dot_topn", "polars-sim", "string_grouper", "words, ms", "sparse_dot_topn"
    table = Table("set_nearest", "corpus", "rows", "top", "'chars', ms", *peers)
    corpora = text_corpora(folder)
    for name, path in corpora.items():
        for rows, top in ((scaled(n), top) for n in (20_000, 60_000, 200_000) for top in (1, 5)):
            if cells := isolated(nearest, path, rows, top, cores=CORES)[0]:
                table.row(name, *cells)
    table = Table("Gain from a second core", "corpus", "set_nearest", "set_neighbors", "set_link")
    for name, path in corpora.items():
        one, two = (isolated(growth, path, scaled(100_000), cores=n)[0] for n in (1, 2))
        if one:
            table.row(name, *map(ratio, one, two, strict=True))
    table = Table("set_contained", "input", "ms", "by hand in SQL", "decontaminate")
    own, by_hand, peer = isolated(contained)[0]
    table.row(
        "5,000 passages in 100 MB", ms(own), ratio(by_hand, own), ratio(peer, own) if peer else ""
    )
    own, by_hand = isolated(joinable)[0]
    table.row("600 columns", ms(own), ratio(by_hand, own), "")
    table = Table("Memory of set_contained", "right table, MB", "matches", "peak MB")
    for megabytes in (100, 1000, 3000):
        matches, peak = isolated(streamed, megabytes)
        table.row(megabytes, matches, f"{peak:,.0f}")
    shapes = [
        f"{kind}, {side}" for kind in ("equal", "templated") for side in ("left", "right", "both")
    ]
    table = Table("A million rows a side, against unrelated ones", "call", "unrelated, ms", *shapes)
    for name, options in (
        ("set_nearest", ", top := 5"),
        ("set_link", ", tokenizer := 'words'"),
        ("set_contained", ""),
    ):
        unrelated, *others = isolated(repetitive, f"{name}({TABLES}{options})")[0]
        table.row(name, ms(unrelated), *(ratio(x, unrelated) if x else "" for x in others))
