"""What the layers over SQL cost, and the one-document API against its peers."""

import contextlib
import io
import subprocess
import sys
import tempfile
from pathlib import Path

import datasketch
import minhashlib
import polars as pl

import duckdb_minhash as dm
from duckdb_minhash.cli import main

from .harness import Table, best, database, ms, ratio, text_corpora, texts

MACROS = {
    "pairs": "lsh_self_join",
    "duplicates": "lsh_duplicates",
    "dedup": "lsh_dedup",
    "clusters": "lsh_clusters",
}
# Pairs come sorted from the layers, so the same SQL sorts them too.
SORTED = {"pairs": "ORDER BY id_a, id_b"}
MOST_PAIRS = 20_000_000
DOCUMENTS = 10_000
SHORT = 200  # characters


def _overhead(seconds, baseline):
    return f"{ms(seconds)} ({seconds / baseline - 1:+.0%})"


def _command(*arguments):
    with contextlib.redirect_stderr(io.StringIO()) as messages:
        assert main(list(arguments)) == 0, messages.getvalue()


def _frame_times(con, function, arrow):
    """The SQL reads the same Arrow table, and gives Arrow."""
    con.register("frame", arrow)
    query = f"FROM {MACROS[function]}('frame', id, body) {SORTED.get(function, '')}"
    baseline = best(lambda: con.sql(query).to_arrow_table())
    call = getattr(dm, function)
    frames = (arrow, arrow.to_pandas(), pl.from_arrow(arrow))
    times = [best(lambda frame=frame: call(frame, "body", id="id")) for frame in frames]
    return [ms(baseline), *(_overhead(seconds, baseline) for seconds in times)]


def _command_times(function, source, target):
    """Each side opens a connection, in this process, and goes from Parquet to Parquet."""

    def sql():
        with database() as con:
            con.read_parquet(source).create_view("file")
            query = f"FROM {MACROS[function]}('file', id, body) {SORTED.get(function, '')}"
            con.sql(query).write_parquet(target)

    baseline = best(sql)
    seconds = best(lambda: _command(function, source, "-c", "body", "--id", "id", "-o", target))
    return [ms(baseline), _overhead(seconds, baseline)]


def _layers(corpora):
    table = Table(
        "Frame functions and the command against the same SQL, ms",
        *["corpus", "function", "SQL", "Arrow", "pandas", "Polars", "SQL on files", "command"],
    )
    for name, path in corpora.items():
        with database(path) as con, tempfile.TemporaryDirectory() as folder:
            source, target = str(Path(folder, "in.parquet")), str(Path(folder, "out.parquet"))
            con.table("docs").write_parquet(source)
            arrow = con.table("docs").to_arrow_table()
            pairs = dm.profile(arrow, "body")["estimated_pairs"][0].as_py()
            for function in MACROS:
                if function != "pairs" or pairs <= MOST_PAIRS:
                    frames = _frame_times(con, function, arrow)
                    table.row(name, function, *frames, *_command_times(function, source, target))


def _datasketch_signer():
    """Copying an empty sketch is its fastest way: the permutations are made once."""
    empty = datasketch.MinHash(num_perm=128)

    def sign(text):
        sketch = empty.copy()
        sketch.update_batch(text.encode().split())
        return sketch

    return sign


def _document_times(sign, index_type, documents):
    """Seconds a document: to sign it, and to query a growing index and then insert it."""
    signatures = list(map(sign, documents))

    def ingest():
        index = index_type(threshold=0.8, num_perm=128)
        for key, signature in enumerate(signatures):
            index.query(signature)
            index.insert(key, signature)

    ingest()
    creation = best(lambda: index_type(threshold=0.8, num_perm=128))
    signing = best(lambda: list(map(sign, documents)))
    return signing / len(documents), (best(ingest) - creation) / len(documents)


def _documents(corpora):
    table = Table(
        f"One document at a time, microseconds: distinct texts, cut to {SHORT} characters",
        *["corpus", "call", "duckdb-minhash", "datasketch", "minhashlib"],
    )
    libraries = [
        (dm.MinHash(128).signature, dm.MinHashLSH),
        (_datasketch_signer(), datasketch.MinHashLSH),
        (minhashlib.MinHash(num_perm=128).signature, minhashlib.MinHashLSH),
    ]
    for name, path in corpora.items():
        distinct = dict.fromkeys(text[:SHORT] for text in texts(path).to_pylist())
        documents = [text for text in distinct if len(text.split()) > 1][:DOCUMENTS]
        times = [_document_times(*library, documents) for library in libraries]
        for call, (ours, *peers) in zip(
            ["signature", "query + insert"], zip(*times, strict=True), strict=True
        ):
            cells = [f"{seconds * 1e6:.1f} ({ratio(seconds, ours)})" for seconds in peers]
            table.row(name, call, f"{ours * 1e6:.1f}", *cells)


def run(folder):
    corpora = text_corpora(folder)
    _layers(corpora)
    _documents(corpora)
    command = [Path(sys.executable).with_name("duckdb-minhash"), "--help"]
    seconds = best(lambda: subprocess.run(command, check=True, capture_output=True))
    Table("Start-up, ms", "command", "time").row("`duckdb-minhash --help`", ms(seconds))
