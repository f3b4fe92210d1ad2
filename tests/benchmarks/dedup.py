"""Default dedup against datasketch, against an earlier release, and against its own rule."""

from . import peers
from .harness import Table, best, database, in_release, loading, ms, ratio, text_corpora, texts
from .truth import audit_dedup


def run(folder):
    columns = "ours ms", "vs the earlier default", "vs datasketch", "dropped", "wrongly", "missed"
    table, query = Table("Dedup", "corpus", *columns), "FROM lsh_dedup('docs', id, body)"
    for name, path in text_corpora(folder).items():
        own, earlier = (in_release(loading(path), query, x) for x in (False, True))
        con, rows = database(path), peers.spaced(texts(path))
        theirs = best(lambda rows=rows: peers.datasketch_dedup(rows), 1)
        drops = con.execute("SELECT #1, #2 FROM lsh_duplicates('docs', id, body)").fetchall()
        times = ms(own), ratio(earlier, own), ratio(theirs, own)
        table.row(name, *times, f"{len(drops):,}", *audit_dedup(con, drops))
