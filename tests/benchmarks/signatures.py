"""Signatures against the peers, one core each."""

from . import peers
from .harness import Table, best, best_query, database, isolated, ms, ratio, text_corpora, texts

AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+bmi,+bmi2,+fma,+lzcnt,+popcnt,+sse4.2",
}


def ours(path):
    con = database(path, threads=1)
    calls = {
        "minhash": "minhash(body, 128)",
        "64": "minhash(body, 64)",
        "words": "minhash(body, 128, 'words')",
        "5 words": "minhash(body, 128, ngram := 5)",
        "3 chars": "minhash(body, 128, 'chars')",
        "simhash": "simhash(body)",
    }
    con.execute(f"SELECT {', '.join(calls.values())} FROM docs LIMIT 1").fetchall()
    found = {name: best_query(con, f"SELECT count({x}) FROM docs") for name, x in calls.items()}
    for name, k in (("arrow", 128), ("arrow 64", 64)):
        export = f"SELECT minhash(body, {k}) FROM docs"
        found[name] = best(lambda export=export: con.sql(export).to_arrow_table())
    con.execute("CREATE TABLE stored AS SELECT minhash(body, 128) FROM docs")
    return found | {"stored": best(lambda: con.sql("FROM stored").to_arrow_table())}


def daft(path):
    found = {ngram: peers.daft_seconds(texts(path), ngram) for ngram in (1, 5)}
    return found | {"64": peers.daft_seconds(texts(path), k=64)}


def from_lists(path):
    lists = [row or [""] for row in peers.token_lists(texts(path), "ascii").to_pylist()]
    return [
        best(lambda f=f: f(lists)) for f in (peers.rensa_signatures, peers.fastsketch_signatures)
    ]


def slow_peers(path):
    """Timed on every twentieth row, and scaled up."""
    from lomboksimhash import simhash64_text

    sample = texts(path).to_pylist()[::20]
    peers.minhashlib_signatures(sample[:1])
    return (
        20 * best(lambda: peers.minhashlib_signatures(sample), repeats=2),
        20 * best(lambda: [simhash64_text(text) for text in sample], repeats=2),
    )


def run(folder):
    corpora = text_corpora(folder)
    table = Table(
        "Signatures",
        *("corpus", "ours ms", "peak MB", "Daft ms", "peak MB", "vs Daft", "exported to Arrow"),
        *("AVX2 only", "vs rensa", "vs FastSketchLSH", "k = 64", "k = 64, exported"),
        "exporting stored ones",
    )
    others = []
    for name, path in corpora.items():
        (own, own_peak), (theirs, peak) = (isolated(f, path, cores=1) for f in (ours, daft))
        narrow, _ = isolated(ours, path, cores=1, environment=AVX2)
        lists, _ = isolated(from_lists, path, cores=1)
        table.row(
            *(name, ms(own["minhash"]), round(own_peak), ms(theirs[1]), round(peak)),
            *(ratio(theirs[1], x) for x in (own["minhash"], own["arrow"], narrow["minhash"])),
            *(ratio(x, own["minhash"]) for x in lists),
            *(ratio(theirs["64"], own[x]) for x in ("64", "arrow 64")),
            ratio(theirs[1], own["stored"]),
        )
        (minhashlib, lombok), _ = isolated(slow_peers, path, cores=1)
        others.append(
            (name, ratio(theirs[5], own["5 words"]), ratio(minhashlib, own["3 chars"]))
            + (ratio(lombok, own["simhash"]), round(texts(path).nbytes / own["words"] / 1e6))
        )
    columns = "5 words vs Daft", "3 chars vs minhashlib", "simhash vs lomboksimhash", "'words' MB/s"
    table = Table("Other sketches", "corpus", *columns)
    for row in others:
        table.row(*row)
