"""No setting of a connection changes a frame function's rows, or their order."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import processes
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import duckdb_minhash as dm

# Every entry of duckdb_settings() that bears on the meaning or the order of a query, or on Arrow.
SETTINGS = {
    "order": {
        "default_order": "DESC",
        "default_null_order": "NULLS_FIRST",
        "preserve_insertion_order": False,
        "order_by_non_integer_literal": True,
    },
    "meaning": {
        "integer_division": True,
        "ieee_floating_point_ops": False,
        "default_collation": "nocase",
        "TimeZone": "Europe/Berlin",
        "Calendar": "japanese",
        "disable_timestamptz_casts": True,
        "scalar_subquery_error_on_multiple_rows": False,
        "preserve_identifier_case": False,
    },
    "arrow": {
        "arrow_large_buffer_size": True,
        "arrow_lossless_conversion": True,
        "arrow_output_list_view": True,
        "arrow_output_version": "1.5",
        "python_enable_replacements": False,
        "errors_as_json": True,
    },
}
WORDS = [f"w{i}" for i in range(60)]
TABLE = pa.table(
    {
        "Key": list("bAaBcCdD"),
        "Body": [" ".join([*WORDS[: 50 + i], "x"]) for i in (0, 0, 1, 2, 0, 0, 3)] + [None],
        "Scope": list("aaaaAAaa"),
        "Seen": [None, "2026-03-29 02:30", "2026-03-29 03:10", *["2026-01-01"] * 5],
        "At": pa.array([0] * 8, pa.timestamp("us", "UTC")),
    }
)


@contextlib.contextmanager
def as_default(settings):
    before = duckdb.default_connection()
    with duckdb.connect() as connection:
        for name, value in settings.items():
            connection.execute(f"SET {name} = '{value}'")
        duckdb.set_default_connection(connection)
        try:
            yield connection
        finally:
            duckdb.set_default_connection(before)


def answers(data):
    keyed = {"id": "Key", "within": "Scope"}
    found = [
        dm.pairs(data, ["Body", "At"], with_text=True, **keyed),
        dm.join(data, data, "Body", top=2, **keyed),
        dm.duplicates(data, "Body", keep_max="Seen", **keyed),
        dm.dedup(data, "Body", keep_min="Key").project('* EXCLUDE ("At")'),
        dm.clusters(data, "Body", **keyed),
        dm.profile(data, "Body"),
        dm.duplicates(data, "Body", against=data, with_text=True, **keyed),
        dm.neighbors(data, "Body", top=2, **keyed),
        dm.link(data, data, "Body", with_text=True, **keyed),
    ]
    shown = dm.review(data, "Body", n=3, **keyed)
    return [*((result.columns, result.fetchall()) for result in found), shown.pairs]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    pq.write_table(TABLE, path := tmp_path_factory.mktemp("settings") / "table.parquet")
    return path


@pytest.fixture(scope="module")
def expected(path):
    with as_default({}):
        found = answers(path)
    assert all(rows for _, rows in found[:-1])
    return found


@pytest.mark.parametrize("group", SETTINGS)
@pytest.mark.parametrize("kind", ["path", "relation"])
def test_settings_change_no_result(path, expected, group, kind):
    with as_default(SETTINGS[group]) as connection:
        data = path if kind == "path" else connection.from_arrow(TABLE)
        for found, wanted in zip(answers(data), expected, strict=True):
            assert found == wanted


@pytest.mark.parametrize("kind", ["path", "relation"])
def test_positions_and_order_hold_without_insertion_order(tmp_path, kind):
    count, path = 300_000, tmp_path / "large.parquet"
    numbers = np.arange(count)
    table = pa.table({"n": numbers, "body": pa.array(numbers % (count - 1000)).cast(pa.string())})
    pq.write_table(table, path, row_group_size=10_000)
    with as_default({"preserve_insertion_order": False, "threads": 4}) as connection:
        data = path if kind == "path" else connection.read_parquet(str(path))
        assert dm.pairs(data, "body").fetchall() == [(i, count - 1000 + i, 1) for i in range(1000)]
        assert np.array_equal(dm.dedup(data, "body").fetchnumpy()["n"], numbers[:-1000])


def test_threads_can_search_paths_while_their_results_are_fetched(path):
    with as_default({}), ThreadPoolExecutor(3) as pool:
        expected = dm.pairs(path, "Body").fetchall()
        for found in pool.map(lambda _: dm.pairs(path, "Body"), range(7)):
            assert found.fetchall() == expected


@pytest.mark.heavy
def test_a_lone_thread_gets_a_relation_of_the_default_connection(path):
    script = f"""
        import duckdb, duckdb_minhash as dm, threading
        def search():
            found = dm.pairs({str(path)!r}, "Body")
            print(len(duckdb.sql("FROM found").fetchall()))
        thread = threading.Thread(target=search); thread.start(); thread.join()
        search()"""
    assert processes.run(script, prelude="").split() == ["21", "21"]
