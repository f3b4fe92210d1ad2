"""Very large values work in bounded memory, and what cannot work is refused."""

import duckdb
import processes
import pytest
import reference

# The cap counts what allocators reserve, which is more than they use.
CAPPED = """
import os, resource
os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # its own reserves a gibibyte at a time
resource.setrlimit(resource.RLIMIT_DATA, ({0} << 30, {0} << 30))
import duckdb, duckdb_minhash
con = duckdb_minhash.connect(config={{"threads": 2}})
def show(sql):
    try:
        print(con.execute("SELECT " + sql).fetchall()[0][0])
    except duckdb.InvalidInputException as error:
        print(error)
"""


@pytest.mark.heavy
def test_a_100_megabyte_text_and_ten_million_elements():
    script = """
        words = "SELECT string_agg('word' || i, ' ') AS s FROM range(9000000) t(i)"
        con.execute(f"CREATE TABLE t AS {words}")
        size = "minhash_cardinality(minhash(s, 128, 'text'))"
        show(f"strlen(s) > 1e8 AND abs({size} - 9e6) < 2e6 FROM t")
        show("count(*) = 1 FROM lsh_dedup('t', 1, s)")
        show("minhash_agg(i, 16) = minhash(range(10000000), 16) FROM range(10000000) t(i)")
        show("set_jaccard(range(n), range(n // 2)) = 0.5 FROM range(10000000, 10000001) t(n)")
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)"""
    *results, peak = processes.run(script, CAPPED.format(4)).split()
    assert results == ["True"] * 4
    assert int(peak) < 4000


def test_a_one_megabyte_token(value):
    token = "abcdefghi" * 120_000
    assert value("minhash(?, 4)", f"x {token}") == reference.minhash(["x", token], 4)


@pytest.mark.heavy
def test_a_batch_of_more_than_two_gigabytes():
    script = """
        texts = "(SELECT repeat(repeat('a', 30) || ' ', 36000) || i AS s, i FROM range(2048) t(i))"
        show(f"count_if(minhash(s, 4) = minhash([repeat('a', 30), i::VARCHAR], 4)) FROM {texts}")"""
    assert processes.run(script, CAPPED.format(12)) == "2048"


@pytest.mark.heavy
@pytest.mark.parametrize(
    "call",
    [
        "minhash(s, 4) FROM t",
        "minhash(repeat(x, 1000), 4) FROM u",
        "simhash(s) FROM t",
        "set_jaccard('a', s) FROM t",
        "count(*) FROM lsh_self_join('t', 1, s)",
    ],
)
def test_a_value_above_a_gibibyte_is_refused_before_it_is_copied(call):
    script = f"""
        con.execute("CREATE TABLE u AS SELECT repeat('a b ', 270000) AS x")
        con.execute("CREATE VIEW t AS SELECT repeat(x, 1000) AS s FROM u")
        show({call!r})
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)"""
    *message, peak = processes.run(script, CAPPED.format(6)).splitlines()
    assert "one value can hold up to 1073741824 bytes, got 1080000000" in message[0]
    assert int(peak) < 1800  # DuckDB's own value is 1,030


def test_nesting_has_a_limit(value):
    deepest = "[" * 100 + "]" * 100
    assert value("minhash(?::JSON, 2)", deepest) == reference.minhash(
        reference.from_json(deepest), 2
    )
    with pytest.raises(duckdb.Error, match="minhash: a value can be nested 100 levels deep"):
        value("minhash(?::JSON, 2)", "[" * 100_000 + "]" * 100_000)


@pytest.mark.heavy
def test_a_table_larger_than_the_memory_limit(con, tmp_path):
    con.execute(f"SET memory_limit = '250MB'; SET threads = 2; SET temp_directory = '{tmp_path}'")
    con.execute("""
        CREATE VIEW t AS SELECT i AS id, range(i // 2 * 1000 + i % 2, i // 2 * 1000 + 300) AS items
        FROM range(140000) AS t(i)""")
    query = "SELECT count(*), bool_and(id = duplicate_of + 1) FROM lsh_duplicates('t', id, items)"
    assert con.execute(query).fetchall() == [(70000, True)]
