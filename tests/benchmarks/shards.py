"""JSON Lines shards from folder to folder, against datatrove on a tenth of them.

datatrove needs an environment of its own, whose interpreter $DATATROVE_PYTHON names:
pip install 'datatrove[processing]' 'xxhash<3.6' orjson spacy
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .harness import Table, isolated, ratio, text_corpora, texts

SHARDS = 100
CORES = 2
PIECES, PIECE = 25, 80  # a document is that many stretches of real text, of that many characters


def _write_shards(corpus, folder, megabytes):
    """One document in ten is a near copy of another in its shard, so a tenth is a fair sample."""
    source, chance = " ".join(" ".join(texts(corpus).to_pylist()).split()), random.Random(1)
    folder.mkdir()
    for shard in range(SHARDS):
        documents, size = [], 0
        with (folder / f"{shard:03}.jsonl").open("w") as out:
            while size < megabytes * 1e6 / SHARDS:
                if len(documents) % 10 == 9:
                    text = f"{chance.choice(documents)} {len(documents)}"
                else:
                    starts = chance.choices(range(len(source) - PIECE), k=PIECES)
                    text = " ".join(source[start : start + PIECE] for start in starts)
                row = {"text": text, "meta": {"id": f"{shard}-{len(documents)}"}}
                size += out.write(json.dumps(row) + "\n")
                documents.append(text)


def _seconds(command):
    """The time of a process, start-up included, and the peak MB of the largest under it."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as messages:
        process = subprocess.Popen(command, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        messages.seek(0)
        assert status == 0, messages.read().decode()[-2000:]
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def _measure(command, source, target):
    """Seconds for each GB, and the cells of a row."""
    (seconds, peak), _ = isolated(_seconds, list(map(str, command)), cores=CORES)
    size = sum(path.stat().st_size for path in source.iterdir())
    before, after = (
        sum(path.read_bytes().count(b"\n") for path in own.iterdir()) for own in (source, target)
    )
    shutil.rmtree(target)
    cells = [f"{size / 1e6:,.0f}", f"{1 - after / before:.1%}", f"{seconds:.1f}", f"{peak:,.0f}"]
    return seconds * 1e9 / size, cells


def run(folder, megabytes=1000):
    corpora = text_corpora(folder)
    corpus = corpora.get("manpages") or next(iter(corpora.values()))
    table = Table(
        f"{SHARDS} shards of JSON Lines from folder to folder, on {CORES} cores",
        *["tool", "input MB", "rows dropped", "seconds", "peak MB", "against datatrove"],
    )
    with tempfile.TemporaryDirectory() as scratch:
        shards, tenth, clean, work = (Path(scratch, n) for n in ("all", "tenth", "clean", "work"))
        _write_shards(corpus, shards, megabytes)
        tenth.mkdir()
        for path in sorted(shards.iterdir())[::10]:
            shutil.copy(path, tenth)
        peer = None
        if python := os.environ.get("DATATROVE_PYTHON"):
            script = Path(__file__).with_name("datatrove_stages.py")
            peer, cells = _measure([python, "-P", script, tenth, clean, work, CORES], tenth, clean)
            table.row("datatrove", *cells, "")

        def dedup(source, *more):
            options = f"-c text --id meta.id --threads {CORES} --removed".split()
            command = [sys.executable, "-m", "duckdb_minhash.cli", "dedup", source, *options]
            return _measure([*command, f"{work}.jsonl", "-o", f"{clean}/", *more], source, clean)

        dedup(tenth)  # compiles the kernels
        for more in ([], ["--memory-limit", "1GB"]):
            ours, cells = dedup(shards, *more)
            table.row(f"`{' '.join(['dedup', *more])}`", *cells, ratio(peer, ours) if peer else "")
