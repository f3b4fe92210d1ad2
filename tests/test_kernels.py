"""The short cuts of kernels, against the long way."""

from unittest import mock

import numpy as np
import pyarrow as pa
import pytest

from duckdb_minhash.kernels import ragged
from duckdb_minhash.kernels.jit import BytesIn, Words, kernel
from duckdb_minhash.kernels.join import search
from duckdb_minhash.kernels.text import unicode
from duckdb_minhash.kernels.text.utf8 import usual_letters


@pytest.mark.parametrize("span", [10, 1000, 3000, 2**40, 2**64])
@pytest.mark.parametrize("repeats", [0, 1, 300])
def test_ascending_is_a_stable_sort(span, repeats):
    rng = np.random.default_rng(repeats)
    values = np.unique(rng.integers(-span // 2, span // 2, 1000))
    values = rng.permutation(np.append(values, rng.choice(values, repeats)))
    assert np.array_equal(ragged.ascending(values), np.argsort(values, kind="stable"))


def test_the_usual_letters_are_of_the_class_that_the_table_gives(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    @kernel
    def masks(data: BytesIn, letters: Words, han: Words) -> None:
        for i in range(letters.size):
            letters[i], han[i] = usual_letters(data, 4 * i, 4 * i + 4)

    points = np.r_[0x80:0xD800, 0xE000:0x110000]
    texts = [chr(point).encode() for point in points]
    data = np.frombuffer(b"".join(text.ljust(4) for text in texts), np.uint8)
    found = np.empty((2, points.size), np.uint64)
    masks(data, *found)
    whole = np.array([(1 << len(text)) - 1 for text in texts], np.uint64)
    for kind, mask in enumerate(found, 1):
        known = mask > 0
        assert known.sum() > 5000 and (mask[known] == whole[known]).all()
        assert (unicode.classes()[points[known]] == kind).all()


def test_sets_too_large_for_a_lists_limits_are_found(con):
    """Twelve rows make a list long enough to have limits, which count to 65,535."""
    sizes = [60_000 + 1500 * i for i in range(12)]
    con.register("t", pa.table({"id": range(12), "size": sizes}))
    pairs = [(a, b, sizes[a] / sizes[b]) for a in range(12) for b in range(a + 1, 12)]
    query = "FROM lsh_self_join('t', id, range(size), threshold := 0.9, recall := {}) ORDER BY ALL"
    for recall in (1, 0.999999):
        assert con.execute(query.format(recall)).fetchall() == [p for p in pairs if p[2] >= 0.9]


def test_rows_alike_enough_for_lists_of_their_own_meet_the_others(con):
    sets = [{*range(8), 100 + i} for i in range(40)] + [{*range(10), 200 + i} for i in range(40)]
    sets += [{*range(i % 12), 300 + i} for i in range(40)]
    con.register("t", pa.table({"id": range(120), "items": list(map(list, sets))}))
    scores = (
        (a, b, len(sets[a] & sets[b]) / len(sets[a] | sets[b]))
        for a in range(120)
        for b in range(a + 1, 120)
    )
    query = "FROM lsh_self_join('t', id, items, threshold := 0.65, recall := 1) ORDER BY ALL"
    assert con.execute(query).fetchall() == [pair for pair in scores if pair[2] >= 0.65]


def test_large_sets_at_a_low_threshold_match_by_their_wide_bitmaps(con):
    """Each pair meets in 90,000 lists, and has bitmaps of 256 KB."""
    con.execute(
        "CREATE TABLE t AS SELECT i, range(100 * i, 100 * i + 100000) AS s FROM range(8) t(i)"
    )
    found = con.execute("FROM lsh_self_join('t', i, s, threshold := 0.1, recall := 1) ORDER BY ALL")
    pairs = [(a, b) for a in range(8) for b in range(a + 1, 8)]
    assert found.fetchall() == [(a, b, (1000 - b + a) / (1000 + b - a)) for a, b in pairs]


@pytest.mark.parametrize("macro", ["lsh_duplicates", "lsh_clusters"])
def test_the_rest_of_a_list_that_is_left_early_does_not_count_as_work(con, monkeypatch, macro):
    """Or the kernel would return to Python after every few rows of a template."""
    probe = mock.Mock(side_effect=search.probe)
    monkeypatch.setattr(search, "probe", probe)
    con.execute("SET threads = 1")
    con.execute("CREATE TABLE t AS SELECT i, range(20) || [100 + i] AS s FROM range(50000) t(i)")
    assert con.execute(f"SELECT count(*) FROM {macro}('t', i, s)").fetchone()[0] > 49_900
    assert 0 < probe.call_count < 20
