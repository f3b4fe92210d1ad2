"""Text to pairs, and dedup, against the peers and against the truth, on two cores."""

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
from .truth import Truth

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


def dedup(path):
    con, rows = database(path), peers.spaced(texts(path))
    query = "FROM lsh_dedup('docs', id, body)"
    fetch(con, query)
    own, theirs = best(lambda: fetch(con, query)), best(lambda: peers.datasketch_dedup(rows), 1)
    truth = Truth(con, 0.8, 2)
    dropped, keepers, _ = columns(con, "FROM lsh_duplicates('docs', id, body)")
    wrong = (~truth.holds(dropped, keepers) | np.isin(keepers, dropped)).sum()
    left = truth.pairs_among(columns(con, query)[0]) / truth.pairs_among(slice(None))
    count = "SELECT count(DISTINCT cluster) FROM lsh_clusters('docs', id, body, ngram := 2)"
    clusters = f"{columns(con, count)[0][0]:,} / {truth.clusters():,}"
    return (
        ms(own),
        ms(theirs),
        ratio(theirs, own),
        f"{dropped.size:,}",
        wrong,
        f"{left:.3%}",
        clusters,
    )


def run(folder):
    corpora = text_corpora(folder)
    table = Table("Text to pairs", "corpus", "", "ms", "vs ours", "peak MB", "recall", "precision")
    for name, path in corpora.items():
        truth = Truth(database(path), 0.8, 1)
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
    table = Table(
        "Dedup",
        *("corpus", "ours ms", "datasketch ms", "ratio", "dropped", "wrongly"),
        *("true pairs left", "clusters / true"),
    )
    for name, path in corpora.items():
        table.row(name, *isolated(dedup, path)[0])
