"""Text to pairs, against the peers and against the truth, on two cores."""

import itertools
import os
import time

import numpy as np

from . import peers
from .harness import (
    Table,
    best,
    database,
    isolated,
    ms,
    peak_megabytes,
    ratio,
    text_corpora,
    texts,
)
from .truth import Truth, tokens_of

# All but the first two take minutes, and gigabytes on corpora with many copies.
PEERS = os.environ.get("PEERS", "rensa gaoya fastsketch datasketch minhashlib").split()


def fetch(con, sql):
    return con.sql(sql).to_arrow_table()


def columns(con, sql):
    return [column.to_numpy() for column in fetch(con, sql).columns]


def our_pairs(path, truth):
    con, query = database(path), "FROM lsh_self_join('docs', id, body)"
    fetch(con, query)
    seconds, peak = best(lambda: fetch(con, query)), peak_megabytes()
    return seconds, peak, *truth.recall_and_precision(*columns(con, query)[:2])


def peer_pairs(path, truth, name):
    rows, find, times = peers.spaced(texts(path)), getattr(peers, f"{name}_neighbours"), []
    find(rows[:10])
    while len(times) < 3 and sum(times) < 2:
        lists, start = None, time.perf_counter()
        lists = find(rows)
        times.append(time.perf_counter() - start)
    peak = peak_megabytes()
    a = np.repeat(np.arange(len(rows)), [len(row) for row in lists])
    b = np.fromiter(itertools.chain.from_iterable(lists), np.int64, a.size)
    return min(times), peak, *truth.recall_and_precision(a[a < b], b[a < b])


def run(folder):
    corpora = text_corpora(folder)
    table = Table("Text to pairs", "corpus", "", "ms", "vs ours", "peak MB", "recall", "precision")
    for name, path in corpora.items():
        truth = Truth(tokens_of(database(path)), 0.8)
        own, _ = isolated(our_pairs, path, truth)
        for peer in ["ours", *PEERS]:
            seconds, peak, *scores = (
                own if peer == "ours" else isolated(peer_pairs, path, truth, peer)[0]
            )
            figures = (
                ms(seconds),
                ratio(seconds, own[0]),
                round(peak),
                *(f"{x:.4f}" for x in scores),
            )
            table.row(name, peer, *figures)
