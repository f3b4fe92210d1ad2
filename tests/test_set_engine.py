"""The exact search without a database: against brute force, and in the work that it does."""

import random

import numpy as np
import pytest
import set_oracle as oracle

from duckdb_minhash.joins import set_searches, set_tables
from duckdb_minhash.kernels import measures, ragged
from duckdb_minhash.kernels.hashing import hash_rows
from duckdb_minhash.kernels.overlap import link, nearest, search
from duckdb_minhash.kernels.overlap.query import WORK
from duckdb_minhash.kernels.sets import divided

MEASURES = {"jaccard": measures.JACCARD, "idf_cosine": measures.COSINE}
PLENTY = 1 << 40


def table_of(rows):
    """From {label: (set, scope)}."""
    rows = {label: row for label, row in rows.items() if row[0]}
    sizes = np.array([len(members) for members, _ in rows.values()], np.int64)
    values = np.array([x for members, _ in rows.values() for x in members], np.int64)
    sets = divided(hash_rows(1, values), ragged.offsets_of(sizes))
    scopes = np.array([scope for _, scope in rows.values()], np.int64)
    return set_tables.Table(np.array(list(rows), np.int64), scopes, sizes, sizes, sets.take)


def run(function, *tables, measure=measures.JACCARD, threshold=0, top=1, budget=PLENTY, threads=2):
    steps = list(function(*tables, set_searches.Search(measure, threshold, top, budget, threads)))
    pages, shares = ([x for x in steps if isinstance(x, kind)] for kind in (tuple, float))
    assert shares == sorted(shares)
    assert all(0 <= share <= 1 for share in shares)
    return [row for page in pages for row in zip(*(x.tolist() for x in page), strict=True)]


def two_tables(seed):
    rng = random.Random(seed)
    counts, scopes = rng.sample([rng.choice([4, 60, 120]), 1300], 2), rng.choice([1, 1, 3])
    labelled = (
        zip(rng.sample(range(5000), count), oracle.awkward_sets(2 * seed + i, count), strict=True)
        for i, count in enumerate(counts)
    )
    return [{label: (x, rng.randrange(scopes)) for label, x in rows} for rows in labelled]


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("seed", range(12))
def test_nearest_rows_and_links_equal_brute_force_whole_and_in_parts(seed, measure):
    left, right = two_tables(seed)
    tables, threshold = (table_of(left), table_of(right)), [0, 0, 0.25, 0.5][seed % 4]
    assert max(len(list(t.parts(min(t.bytes for t in tables)))) for t in tables) > 2
    ranked, top = oracle.pairs(left, right, measure, threshold), [1, 5, 40][seed % 3]
    for budget in (PLENTY, 20_000):
        options = {"measure": MEASURES[measure], "threshold": threshold, "budget": budget}
        found = run(set_searches.nearest_rows, *tables, top=top, **options)
        oracle.assert_same(found, oracle.nearest(ranked, top))
        oracle.assert_same(run(set_searches.links, *tables, **options), oracle.links(ranked))


@pytest.mark.parametrize("seed", range(8))
def test_containment_equals_brute_force_whole_and_in_parts(seed):
    left, right = two_tables(seed)
    options = {"measure": measures.CONTAINMENT, "threshold": [0.1, 0.5, 0.8, 1][seed % 4]}
    expected = oracle.pairs(left, right, "containment", options["threshold"])
    for budget in (PLENTY, 20_000):
        tables = table_of(left), table_of(right)
        found = run(set_searches.contained, *tables, top=PLENTY, budget=budget, **options)
        oracle.assert_same(found, expected)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("seed", range(3))
def test_neighbors_equal_brute_force(seed, measure):
    rows = {7 * i % 401: (x, i % (1 + seed)) for i, x in enumerate(oracle.awkward_sets(seed, 400))}
    found = run(set_searches.neighbors, table_of(rows), measure=MEASURES[measure], top=4)
    oracle.assert_same(found, oracle.nearest(oracle.pairs(rows, rows, measure), 4))


@pytest.mark.parametrize("measure", MEASURES)
def test_many_rounds_of_linking_equal_brute_force(measure, monkeypatch):
    monkeypatch.setattr(link, "_FEW", 3)
    left, right = (
        {i: (x, 0) for i, x in enumerate(oracle.awkward_sets(seed, 400))} for seed in (10, 11)
    )
    found = run(set_searches.links, table_of(left), table_of(right), measure=MEASURES[measure])
    oracle.assert_same(found, oracle.links(oracle.pairs(left, right, measure)))


def test_a_vocabulary_over_the_budget_is_counted_in_shares(monkeypatch):
    left = {i: ({i, i + 1, 7}, 0) for i in range(20)}
    right = {i: ({i % 30, *range(100 + 9 * i, 120 + 9 * i)}, 0) for i in range(1500)}
    shares, count = [], set_tables._count
    monkeypatch.setattr(set_tables, "_count", lambda *a: shares.append(a[2]) or count(*a))
    tables, options = (table_of(left), table_of(right)), {"measure": measures.COSINE, "top": 3}
    found = run(set_searches.nearest_rows, *tables, budget=200_000, **options)
    assert max(shares) >= 4
    assert sorted(found) == sorted(run(set_searches.nearest_rows, *tables, **options))
    oracle.assert_same(found, oracle.nearest(oracle.pairs(left, right, "idf_cosine"), 3))


@pytest.mark.parametrize("measure", MEASURES)
def test_sets_too_large_for_the_lanes_of_a_sweep_are_exact(measure):
    rng = random.Random(1)
    sizes = [70_000, 17_000, 15_000, 9_000, 300]
    rows = {i: (set(rng.sample(range(80_000), size)), 0) for i, size in enumerate(sizes * 2)}
    found = run(set_searches.neighbors, table_of(rows), measure=MEASURES[measure], top=2)
    oracle.assert_same(found, oracle.nearest(oracle.pairs(rows, rows, measure), 2))


def test_a_result_larger_than_a_page_is_whole(monkeypatch):
    monkeypatch.setattr(nearest, "PAGE", 50)
    monkeypatch.setattr(search, "_ROOM", 50)
    rows = {i: ({1, 2, 3 + i % 9}, 0) for i in range(90)}
    found = run(set_searches.neighbors, table_of(rows), top=1000)
    assert len(found) == 90 * 89
    oracle.assert_same(found, oracle.nearest(oracle.pairs(rows, rows, "jaccard"), 1000))


@pytest.fixture
def work(monkeypatch):
    """A list that gets the postings, or their equivalent, of each call of a search kernel."""
    done, search_each, follow = [], search._search_each, link._follow

    def counted(kernel, *places):
        def call(*arguments):
            result = kernel(*arguments)
            done.extend(arguments[place].state[WORK] for place in places)
            return result

        return call

    monkeypatch.setattr(search, "_search_each", counted(search_each, 6))
    monkeypatch.setattr(link, "_follow", counted(follow, 2, 3))
    return done


TEMPLATE = set(range(-12, 0))
SHAPES = {  # a row, from its number and its side
    "equal": lambda i, side: TEMPLATE,
    "own tokens": lambda i, side: TEMPLATE | {2 * i + side},
    "paired tokens": lambda i, side: TEMPLATE | {i},
    "rivals": lambda i, side: TEMPLATE | {i if side else i // 2},
    "many lengths": lambda i, side: TEMPLATE | {40 * i + 2 * j + side for j in range(i % 17)},
    "chained": lambda i, side: TEMPLATE | {i, i + 1} if side else TEMPLATE | {i},
    "ten templates": lambda i, side: {x - 9 * (i % 10) for x in TEMPLATE} | {i},
}


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("shape", SHAPES)
def test_the_work_for_a_templated_row_does_not_grow_with_the_table(shape, measure, work):
    for function in (set_searches.nearest_rows, set_searches.links):
        each = []
        for rows in (4_000, 16_000):
            sides = ({i: (SHAPES[shape](i, side), 0) for i in range(rows)} for side in (0, 1))
            work.clear()
            top = 5 if function is set_searches.nearest_rows else 1
            found = run(function, *map(table_of, sides), measure=MEASURES[measure], top=top)
            assert len(found) == top * rows
            each.append(sum(work) / rows)
        assert each[1] <= 1.3 * each[0] + 20


def test_a_task_ends_early_where_the_rows_become_costly(work):
    """The cheap rows of the first scopes must not set the size of a task for the last one."""
    rng = random.Random(0)
    rows = {i: ({i // 2, -1 - i}, i // 2) for i in range(60_000)}
    rows |= {60_000 + i: (set(rng.sample(range(-900, 0), 300)), 60_000) for i in range(3_000)}
    assert len(run(set_searches.neighbors, table_of(rows), threads=1)) == len(rows)
    assert 2 * search.TASK_WORK < max(work) < 2.1 * search.TASK_WORK


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("scopes", [1, 2])
def test_weak_matches_of_common_elements_are_exact_without_reading_their_lists(
    measure, scopes, work
):
    rng = random.Random(scopes)
    left, right = (
        {i: ({int(900 ** rng.random()) for _ in range(20 + i % 30)}, i % scopes) for i in range(n)}
        for n in (16, 5000)
    )
    tables = table_of(left), table_of(right)
    found = run(set_searches.nearest_rows, *tables, measure=MEASURES[measure], top=5)
    oracle.assert_same(found, oracle.nearest(oracle.pairs(left, right, measure), 5))
    postings = sum(len(a & b) for a, x in left.values() for b, y in right.values() if x == y)
    assert sum(work) < postings / 3
