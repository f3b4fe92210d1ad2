"""The exact join against the default one and against SetSimilaritySearch; and low thresholds."""

import multiprocessing
import time

from .harness import Table, best, best_query, database, ms, ratio, text_corpora
from .truth import tokens_of

PATIENCE = 60  # seconds that the peer gets


def _all_pairs(sets):
    from SetSimilaritySearch import all_pairs

    for _ in all_pairs(sets, similarity_func_name="jaccard", similarity_threshold=0.8):
        pass


def peer_seconds(con):
    """It is handed the distinct sets, which spares it the pairs of copies."""
    sets = list(map(list, {frozenset(tokens) for tokens in tokens_of(con) if tokens}))
    process = multiprocessing.get_context("fork").Process(target=_all_pairs, args=(sets,))
    start = time.perf_counter()
    process.start()
    process.join(PATIENCE)
    seconds, finished = time.perf_counter() - start, not process.is_alive()
    process.kill()
    return seconds, finished


def run(folder):
    columns = "default ms", "exact ms", "exact / default", "vs SetSimilaritySearch"
    table, corpora = Table("The exact join", "corpus", *columns), text_corpora(folder)
    for name, path in corpora.items():
        con = database(path)
        usual, exact = (
            best(lambda con=con, call=call: con.sql(call).to_arrow_table(), 8)
            for call in (f"FROM lsh_self_join('docs', id, body{x})" for x in ("", ", recall := 1"))
        )
        theirs, finished = peer_seconds(con)
        peer = ratio(theirs, exact) if finished else f"over {ratio(theirs, exact)}"
        table.row(name, ms(usual), ms(exact), ratio(exact, usual), peer)
    columns = "threshold", "pairs ms", "clusters / pairs", "dedup / pairs"
    table = Table("Low thresholds, on single words", "corpus", *columns)
    for name, path in corpora.items():
        con = database(path)
        for threshold in (0.5, 0.3):
            given = f"'docs', id, body, threshold := {threshold}, tokenizer := 'words', ngram := 1"
            pairs, *others = (
                best_query(con, f"SELECT count(*) FROM {macro}({given})", repeats=2)
                for macro in ("lsh_self_join", "lsh_clusters", "lsh_duplicates")
            )
            table.row(name, threshold, ms(pairs), *(ratio(x, pairs) for x in others))
