"""The estimates against theory. Inputs are fixed, and bounds are four standard errors."""

import math

import pytest

TRIALS = 2000


def overlapping(shared, k):
    """SQL for TRIALS pairs of signatures, of sets that share that many of their 100 elements."""
    cut = (100 - shared) // 2
    return f"""(
        SELECT minhash(range(i * 100, i * 100 + 100 - {cut}), {k}) AS a,
               minhash(range(i * 100 + {cut}, i * 100 + 100), {k}) AS b
        FROM range({TRIALS}) AS t(i))"""


@pytest.mark.parametrize("k", [16, 128])
@pytest.mark.parametrize("shared", [10, 50, 90])
def test_similarity_is_binomial(value, shared, k):
    estimate = "minhash_similarity(a, b)"
    mean, variance = value(f"[avg({estimate}), var_samp({estimate})] FROM {overlapping(shared, k)}")
    expected = shared / 100 * (1 - shared / 100) / k
    assert abs(mean - shared / 100) < 4 * math.sqrt(expected / TRIALS)
    assert abs(variance / expected - 1) < 4 * math.sqrt(2.5 / TRIALS)


@pytest.mark.parametrize("shared", [40, 60, 70, 80])
def test_bands_follow_the_curve(value, shared):
    chance = 1 - (1 - (shared / 100) ** 6) ** 18
    assert value("lsh_probability(?, 18, 6)", shared / 100) == pytest.approx(chance)
    share = "list_has_any(minhash_bands(a, 18), minhash_bands(b, 18))::INTEGER"
    rate = value(f"avg({share}) FROM {overlapping(shared, 108)}")
    assert abs(rate - chance) < 4 * math.sqrt(chance * (1 - chance) / TRIALS)


@pytest.mark.parametrize(("size", "trials"), [(1, 2000), (30, 2000), (5000, 200), (10**6, 4)])
def test_cardinality_is_unbiased_within_its_stated_error(value, size, trials):
    bias, spread = value(f"""[avg(error), sqrt(avg(error ** 2))] FROM (
        SELECT minhash_cardinality(minhash(range(i * {size}, (i + 1) * {size}), 64)) / {size} - 1
            AS error FROM range({trials}) AS t(i))""")
    stated = 1 / math.sqrt(62)
    assert abs(bias) < 4 * stated / math.sqrt(trials)
    assert spread < stated * (1 + 4 / math.sqrt(1.5 * trials))


@pytest.mark.parametrize("recall", [0.5, 0.9, 0.99, 0.9999])
def test_a_plan_reaches_its_recall(con, recall):
    for threshold in (0.05, 0.2, 0.3, 0.5, 0.7, 0.8, 0.95, 1):
        query = "FROM lsh_plan(?, recall := ?)"
        ((bands, rows, k, reached),) = con.execute(query, [threshold, recall]).fetchall()
        assert bands * rows == k <= 256
        assert reached == pytest.approx(1 - (1 - threshold**rows) ** bands)
        assert reached >= recall


def test_a_join_finds_pairs_at_the_threshold_at_the_planned_rate(con):
    con.execute("""
        CREATE TABLE t AS SELECT 2 * i + j AS id, range(10 * i + j, 10 * i + j + 9) AS items
        FROM range(20000) AS a(i), range(2) AS b(j)""")
    for recall in (0.7, 0.99):
        ((chance, found),) = con.execute(f"""
            SELECT (SELECT recall FROM lsh_plan(0.8, recall := {recall})), count(*) / 20000
            FROM lsh_self_join('t', id, items, recall := {recall})""").fetchall()
        assert found >= recall
        assert abs(found - chance) < 4 * math.sqrt(chance * (1 - chance) / 20000)


@pytest.mark.parametrize(("size", "trials"), [(5, 20000), (100, 5000), (5000, 400)])
@pytest.mark.parametrize(("bands", "rows"), [(1, 1), (3, 2), (18, 6), (21, 12)])
def test_a_join_follows_the_band_curve_at_any_set_size(value, size, trials, bands, rows):
    pairs = f"""(
        WITH t AS (SELECT 2 * i + j AS id, range(i * {size}, (i + 1) * {size} - j * {size // 5}) s
                   FROM range({trials}) AS a(i), range(2) AS b(j))
        FROM lsh_self_join('t', id, s, bands := {bands}, rows := {rows}))"""
    chance = 1 - (1 - 0.8**rows) ** bands
    rate = value(f"count(*) FROM {pairs}") / trials
    assert abs(rate - chance) < 4 * math.sqrt(chance * (1 - chance) / trials)
