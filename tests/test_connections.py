"""Registering, and what can go wrong around a connection."""

import gc
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import processes
import pytest

from duckdb_minhash import MinhashError, connect, register

TABLE = """
    CREATE TABLE t AS SELECT i AS id, concat_ws(' ', i // 9, 'a b c d', i % 2, i // 9 + 1, i % 7)
    AS body FROM range(6000) AS t(i)"""


def works(con):
    query = "WITH t(id, s) AS (VALUES (1, 'a'), (2, 'a')) FROM lsh_self_join('t', id, s)"
    return con.execute(query).fetchall() == [(1, 2, 1)]


def test_register_returns_its_connection_and_can_be_repeated():
    con = duckdb.connect()
    con.execute("FROM range(100000)")  # left unfetched
    assert register(register(con)) is con
    assert works(con)
    assert works(register(con.cursor()))


def test_the_default_connection():
    assert register() is duckdb.default_connection()
    assert works(duckdb)


def test_register_changes_no_setting():
    con = duckdb.connect()
    before = con.execute("FROM duckdb_settings()").fetchall()
    assert register(con).execute("FROM duckdb_settings()").fetchall() == before


@pytest.mark.parametrize("read_only", [True, False])
def test_the_file_is_not_changed(tmp_path, read_only):
    path = tmp_path / "own.duckdb"
    duckdb.connect(path).execute(TABLE).close()
    before = path.read_bytes()
    with connect(path, read_only=read_only) as con:
        assert con.execute("FROM lsh_duplicates('t', id, body, ngram := 1)").fetchall()
        with pytest.raises(duckdb.Error, match="got 0"):
            con.execute("SELECT minhash(body, 0) FROM t").fetchall()
        assert works(con)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_rollback_leaves_an_earlier_registration(con):
    con.execute("BEGIN")
    assert works(register(con))
    con.execute("ROLLBACK")
    assert works(con)


@pytest.mark.parametrize(("ending", "rows"), [("ROLLBACK", 0), ("COMMIT", 1)])
def test_registering_inside_a_transaction_keeps_it_open(ending, rows):
    con = duckdb.connect().execute("CREATE TABLE t (s VARCHAR)")
    con.execute("BEGIN; INSERT INTO t SELECT upper('x')")
    assert works(register(con))
    con.execute(ending)
    assert con.execute("SELECT count(*) FROM t").fetchall() == [(rows,)]
    assert works(register(con))


def test_registering_again_in_a_transaction_after_a_rollback_is_explained():
    con = register(duckdb.connect().execute("BEGIN")).execute("ROLLBACK; BEGIN")
    with pytest.raises(MinhashError, match="commit or roll back"):
        register(con)
    assert works(register(con.execute("COMMIT")))


def test_a_transaction_older_than_the_functions_is_told_so():
    con = duckdb.connect().execute("BEGIN; CREATE TABLE t AS SELECT upper('x')")
    register(con.cursor())
    with pytest.raises(MinhashError, match="commit or roll back"):
        register(con)
    assert works(register(con.execute("COMMIT")))
    assert con.execute("FROM t").fetchall() == [("X",)]


def test_closing_the_connection_that_registered_first(tmp_path):
    first = connect(tmp_path / "own.duckdb")
    second = connect(tmp_path / "own.duckdb")
    first.close()
    del first
    gc.collect()
    assert works(second)


def test_sixteen_cursors_give_the_single_thread_results(con):
    con.execute(TABLE)
    queries = [
        "SELECT bit_xor(hash(minhash(body, 64), simhash(body))) FROM t",
        "FROM lsh_self_join('t', id, body) ORDER BY ALL",
        "FROM lsh_duplicates('t', id, body, ngram := 1) ORDER BY ALL",
    ]

    def ask(_):
        cursor = register(con.cursor())
        return [cursor.execute(query).fetchall() for query in queries]

    con.execute("SET threads = 1")
    expected = ask(0)
    con.execute("SET threads = 4")
    with ThreadPoolExecutor(16) as pool:
        assert all(found == expected for found in pool.map(ask, range(16)))


def test_one_thread_means_one_thread():
    script = """
        import threading
        con.execute("SET threads = 1")
        con.execute("CREATE TABLE t AS SELECT i, range(i, i + 50)::TEXT s FROM range(9000) t(i)")
        con.execute("SELECT minhash(s, 8) FROM t, lsh_self_join('t', i, s) LIMIT 1").fetchall()
        print([thread.name for thread in threading.enumerate() if "minhash" in thread.name])"""
    assert processes.run(script) == "[]"


SEARCHES = {
    "frame": "duckdb_minhash.duplicates(con.table(name).to_arrow_table(), 's', bands=1, rows=1)",
    # With the handler of docs/limits.md.
    "SQL": "signal.signal(signal.SIGINT, lambda *_: con.interrupt()); "
    "con.execute(f'FROM lsh_duplicates({name}, i, s, bands := 1, rows := 1)').fetchall()",
}


@pytest.mark.parametrize("way", SEARCHES)
def test_ctrl_c_stops_a_quadratic_join_and_leaves_the_connection_usable(way):
    process = processes.start(f"""
        con.execute('''CREATE TABLE t AS SELECT i,
            [hash(i, x) % 3 + 3 * x::UBIGINT FOR x IN range(40)] AS s FROM range(300000) t(i)''')
        con.execute("CREATE TABLE few AS FROM t LIMIT 2000")
        def search(name):
            {SEARCHES[way]}
        search("few")
        print("ready", flush=True)
        try:
            search("t")
        except (KeyboardInterrupt, RuntimeError, duckdb.Error):
            search("few")
            print(con.execute("SELECT len(minhash('a', 3))").fetchall()[0][0])""")
    assert process.stdout.readline() == "ready\n"
    time.sleep(3)
    process.send_signal(signal.SIGINT)
    assert processes.finish(process) == "3"


@pytest.mark.heavy
def test_ten_thousand_queries_do_not_grow_memory():
    script = """
        import contextlib, resource
        con.execute("CREATE TABLE t AS SELECT i, 'a b c d ' || i AS s FROM range(50) t(i)")
        def ask(count):
            for i in range(count):
                with contextlib.suppress(duckdb.InvalidInputException):
                    con.execute(f"SELECT minhash(s || {i}, {i % 300}) FROM t").fetchall()
                if i % 25 == 0:
                    con.execute("FROM lsh_self_join('t', i, s, threshold := 0.6)").fetchall()
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(-ask(1500) + ask(10000))"""
    assert int(processes.run(script)) < 15_000  # kilobytes


def test_many_threads_need_no_more_memory(con):
    con.execute("""
        SET threads = 32; SET memory_limit = '500MB';
        CREATE TABLE t AS SELECT i AS id,
            array_to_string(range(i // 2 * 500, i // 2 * 500 + 300), ' ') || ' ' || i AS body
        FROM range(21000) AS t(i)""")
    for key in ("id", "id::VARCHAR"):
        query = f"SELECT count(*), min(body) > '' FROM lsh_dedup('t', {key}, body)"
        assert con.execute(query).fetchall() == [(10500, True)]


@pytest.mark.parametrize(
    "query", ["FROM lsh_self_join('t', i, s)", "SELECT minhash(s, 8) FROM t, range(40)"]
)
def test_a_program_may_end_with_a_result_half_read(query):
    script = f"""
        duckdb_minhash.connect().close()
        con.execute("SET threads = 8")
        con.execute("CREATE TABLE t AS SELECT i, 'text ' || i % 900 AS s FROM range(200000) t(i)")
        print(con.execute("{query}").fetchone() is not None)"""
    assert processes.run(script) == "True"


def test_a_thread_that_outlives_the_main_one_can_search():
    script = """
        import threading
        def search():
            threading.main_thread().join()
            import duckdb_minhash
            con = duckdb_minhash.connect()
            con.sql("CREATE TABLE t AS SELECT i, range(i, i + 50)::TEXT s FROM range(9000) t(i)")
            print(con.execute("SELECT max(size) FROM lsh_clusters('t', i, s)").fetchall()[0][0])
        threading.Thread(target=search).start()"""
    assert processes.run(script, prelude="import duckdb_minhash.plugin\n") == "9000"


@pytest.mark.heavy
def test_a_database_whose_log_calls_minhash_can_be_recovered(tmp_path):
    """The steps of docs/limits.md."""
    processes.run(f"""
        import os
        con = duckdb_minhash.connect("{tmp_path}/docs.duckdb")
        con.execute("CREATE TABLE t AS SELECT 'a b' AS s; CHECKPOINT")
        con.execute("ALTER TABLE t ALTER s TYPE BIGINT[] USING minhash(s, 4)")
        os._exit(0)""")
    with connect() as signer, duckdb.connect() as plain:
        sign = lambda text, k: signer.execute("SELECT minhash(?, ?)", [text, k]).fetchall()[0][0]  # noqa: E731
        plain.create_function(
            "minhash", sign, ["VARCHAR", "INTEGER"], "BIGINT[]", null_handling="special"
        )
        plain.execute(f"ATTACH '{tmp_path}/docs.duckdb' AS docs; CHECKPOINT docs; DETACH docs")
        with duckdb.connect(tmp_path / "docs.duckdb") as recovered:
            assert recovered.execute("FROM t").fetchall() == [(sign("a b", 4),)]
