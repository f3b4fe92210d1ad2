"""The table macros as users call them: small cases, kinds of table, and slips."""

import duckdb
import oracle
import pyarrow as pa
import pytest

TEXT = "one two three four five six seven eight nine ten"
ONE_TABLE = ["lsh_self_join", "lsh_duplicates", "lsh_dedup", "lsh_clusters", "lsh_profile"]


@pytest.fixture
def rows(con):
    con.execute(f"""
        CREATE TABLE docs AS FROM (VALUES
            (70, '{TEXT}', 'a'), (80, '{TEXT}', 'b'), (90, '{TEXT}', NULL), (91, '{TEXT}', NULL),
            (1, '', 'a'), (2, '?!', 'a'), (3, NULL, 'a'), (4, '', 'a')) AS t(id, body, tenant)""")
    return lambda sql, *values: con.execute(
        f"SELECT * FROM ({sql}) ORDER BY ALL", values
    ).fetchall()


def ids(found):
    return [row[0] for row in found]


def test_small_pairs(rows):
    table = """WITH t(id, body) AS (VALUES (1, 'x y'), (2, 'y x'), (3, 'red kite'),
               (4, 'blue heron'), (5, 'ошибка диска 42'), (6, 'оплата прошла 42'))"""
    assert rows(f"{table} FROM lsh_self_join('t', id, body, threshold := 1)") == [(1, 2, 1)]
    low = rows(f"{table} FROM lsh_self_join('t', id, body, threshold := 0.05)")
    assert low == [(1, 2, 1), (5, 6, 0.2)]


def test_the_first_copy_and_rows_without_tokens_are_kept(rows):
    assert ids(rows("FROM lsh_dedup('docs', id, body)")) == [1, 2, 3, 4, 70]
    assert ids(rows("FROM lsh_dedup('docs', id, body, keep_max := id)")) == [1, 2, 3, 4, 91]
    assert ids(rows("FROM lsh_dedup('docs', id, body, keep_max := tenant)")) == [1, 2, 3, 4, 80]


def test_within_keeps_groups_apart_and_null_equals_null(rows):
    assert rows("FROM lsh_duplicates('docs', id, body, within := tenant)") == [(91, 90, 1)]
    assert rows("FROM lsh_self_join('docs', id, body, within := (tenant, id > 0))") == [(90, 91, 1)]


def test_within_compares_across_types_as_sql_does(rows):
    tables = """WITH l AS (SELECT 1 AS id, 'x' AS body, 7::TINYINT AS shop),
                     r AS (SELECT 'r' || i AS name, ['x'] AS items, i AS shop FROM range(9) t(i))"""
    assert rows(f"{tables} FROM lsh_join('l', id, body, 'r', name, items, within := shop)") == [
        (1, "r7", 1)
    ]


def test_dedup_does_not_chain(rows):
    chain = "WITH t AS (SELECT i AS id, range(i, i + 10) AS items FROM range(50) AS t(i))"
    dropped = rows(f"{chain} FROM lsh_duplicates('t', id, items, recall := 0.9999)")
    assert dropped == [(i, i - 1, 9 / 11) for i in range(1, 50, 2)]
    linked = rows(f"{chain} FROM lsh_clusters('t', id, items, recall := 0.9999)")
    assert linked == [(i, 0, 50) for i in range(50)]


def test_a_layout_set_by_hand_is_used(rows):
    chain = "WITH t AS (SELECT i AS id, range(i, i + 10) AS items FROM range(2000) AS t(i))"
    assert (
        150 < len(rows(f"{chain} FROM lsh_self_join('t', id, items, bands := 1, rows := 10)")) < 400
    )


def test_the_table_can_be_in_the_outer_query(con, rows):
    assert len(rows("FROM docs JOIN lsh_clusters('docs', id, body) USING (id)")) == 8
    con.execute("DELETE FROM docs WHERE id IN (SELECT id FROM lsh_duplicates('docs', id, body))")
    assert ids(rows("FROM docs")) == [1, 2, 3, 4, 70]


def test_macros_can_be_combined_in_one_query(con, rows):
    con.execute("CREATE TEMP VIEW clean AS FROM lsh_dedup('docs', id, body, within := tenant)")
    assert ids(rows("FROM lsh_duplicates('clean', id, body)")) == [80, 90]
    twice = "WITH once AS (FROM clean) FROM lsh_dedup('once', id, body)"
    assert ids(rows(twice)) == [1, 2, 3, 4, 70]
    both = """FROM lsh_duplicates('docs', id, body)
              JOIN lsh_duplicates('docs', id, body, keep_max := id) USING (id)"""
    assert ids(rows(both)) == [80, 90]


@pytest.mark.parametrize(
    "key", ["'k' || id", "md5(id::VARCHAR)::UUID", "(id, tenant)", "row_number() OVER ()"]
)
def test_ids_of_any_type(rows, key):
    pairs = rows(f"SELECT id_a < id_b FROM lsh_self_join('docs', {key}, body)")
    assert pairs == [(True,)] * 6
    assert len(rows(f"FROM lsh_dedup('docs', {key}, body)")) == 5


def test_options_can_be_parameters_and_subqueries(rows):
    assert len(rows("FROM lsh_self_join(?, id, body, threshold := ?)", "docs", 0.9)) == 6
    assert len(rows("FROM lsh_self_join('docs', id, body, threshold := (SELECT 0.9))")) == 6
    assert len(rows("FROM lsh_join('docs', id, body, 'docs', id, body, top := ?)", 2)) == 8
    with pytest.raises(duckdb.Error, match="source must be a column"):
        rows("FROM lsh_dedup('docs', id, ?)", "body")


@pytest.mark.parametrize("name", ["source", "threshold", "similarity", "n", "size", "tbl", "rows"])
def test_column_names_do_not_collide_with_ours(con, rows, name):
    con.execute(f'CREATE TABLE odd AS SELECT id, body AS "{name}" FROM docs')
    assert len(rows(f"""FROM lsh_self_join('odd', id, "{name}", threshold := 0.9)""")) == 6
    assert len(rows(f"""FROM lsh_join('odd', id, "{name}", 'odd', id, "{name}")""")) == 16
    kept = rows(f"""SELECT "{name}" FROM lsh_dedup('odd', id, "{name}", within := "{name}")""")
    assert len(kept) == 5


def test_dedup_gives_back_every_column_as_it_was(con):
    names = ["job", "handle", "label", "kind", "bytes", "slot", "a", "b", "is_right", "Body"]
    columns = ", ".join(f"'{name}' || i // 2 AS {name}" for name in names)
    typed = "i::VARCHAR COLLATE nocase AS id, '[1]'::JSON AS j, 'x'::ENUM('x') AS e"
    con.execute(f"CREATE TABLE wide AS SELECT {columns}, {typed} FROM range(4) t(i)")
    expected = con.sql("FROM wide WHERE id IN ('0', '2') ORDER BY id")
    for key in ("id", "id::INTEGER", "row_number() OVER (ORDER BY id)"):
        kept = con.sql(f"FROM lsh_dedup('wide', {key}, body) ORDER BY id")
        assert (kept.columns, kept.types) == (expected.columns, expected.types)
        assert kept.fetchall() == expected.fetchall()


@pytest.mark.parametrize(
    "name", ["id", "source", "label", "handle", "kind", "bytes", "accepted", "key"]
)
def test_a_column_with_our_prefix_changes_no_row(con, rows, name):
    con.execute(f"CREATE TABLE odd AS SELECT *, 9 - id::BIGINT AS _lsh_{name} FROM docs")
    assert rows("FROM lsh_self_join('odd', id, body)") == rows(
        "FROM lsh_self_join('docs', id, body)"
    )
    expected = rows("SELECT *, 9 - id FROM lsh_dedup('docs', id, body)")
    assert sorted(rows("FROM lsh_dedup('odd', id, body)")) == sorted(expected)
    odd, plain = (
        rows(f"FROM lsh_join('docs', id, body, '{x}', id, body)") for x in ("odd", "docs")
    )
    assert sorted(odd) == sorted(plain)


def test_a_star_reads_only_the_tables_own_columns(con, rows):
    source = "concat_ws(' ', *COLUMNS(* EXCLUDE (id)))"
    con.execute(f"""
        CREATE TABLE old AS SELECT 1 AS id, 'a b' AS title, 'c' AS body;
        CREATE TABLE new AS SELECT i AS id, 'a b' AS title, 'c' AS body FROM range(2, 4) t(i);
        CREATE TABLE old_index AS FROM lsh_index('old', id, {source})""")
    assert rows(f"SELECT id FROM lsh_dedup('new', id, {source})") == [(2,)]
    assert rows(f"FROM lsh_dedup('new', id, {source}, against := 'old')") == []
    with pytest.raises(duckdb.Error, match="source must be what was indexed"):
        rows(f"FROM lsh_dedup('new', id, {source}, against := 'old', index := 'old_index')")


@pytest.mark.parametrize("decided", ["id >= 0", "id IS NULL"])
def test_a_quoted_name_is_refused_beside_a_condition_that_statistics_decide(rows, decided):
    with pytest.raises(duckdb.Error, match="write body without single quotes"):
        rows(f"FROM lsh_dedup('docs', id, body, within := ('body', {decided}))")


def test_an_empty_table(con, rows):
    con.execute("DELETE FROM docs")
    for name in ONE_TABLE[:-1]:
        assert rows(f"FROM {name}('docs', id, body)") == []
    assert rows("FROM lsh_join('docs', id, body, 'docs', id, body, top := 1)") == []
    assert rows("FROM simhash_self_join('docs', id, simhash(body))") == []
    assert rows("FROM lsh_profile('docs', id, body)") == [(0, 0, 0, 18, 6, 0, 0, None)]


def test_profile(rows):
    assert rows("FROM lsh_profile('docs', id, body)") == [(8, 4, 3, 18, 6, 1, 6, 1)]


def test_files_frames_and_streams(con, rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    con.execute("COPY docs TO 'docs.parquet'")
    assert len(rows("FROM lsh_dedup('docs.parquet', id, body)")) == 5
    table = pa.table({"id": [1, 2, 3], "body": [TEXT, TEXT, "x"]})
    con.register("frame", table)
    assert ids(rows("FROM lsh_dedup('frame', id, body)")) == [1, 3]
    con.register("stream", table.to_reader())
    assert ids(rows("FROM lsh_dedup('stream', id, body)")) == [1, 3]
    con.register("stream", table.to_reader())
    with pytest.raises(duckdb.Error, match="once|consumed"):
        rows("FROM lsh_join('stream', id, body, 'stream', id, body)")


def test_barcodes_are_not_mistaken_for_signatures(rows):
    baskets = """WITH t(id, items) AS (VALUES (1, [4006381333931, 5901234123457]),
                 (2, [5901234123457, 4006381333931]), (3, [4006381333931]))"""
    assert rows(f"{baskets} FROM lsh_self_join('t', id, items)") == [(1, 2, 1)]
    assert len(rows("FROM lsh_self_join('docs', id, minhash(body, 64), signatures := false)")) == 6
    assert len(rows("FROM lsh_self_join('docs', id, minhash(body, 16), signatures := true)")) == 6


def test_nightly_runs_keep_the_rows_of_one_batch_run(con):
    _, bodies, *_ = zip(*oracle.messy_rows(8, 900), strict=True)
    con.register(
        "given", pa.table({"id": [i * 37 % 10007 for i in range(len(bodies))], "body": bodies})
    )
    con.execute("""CREATE TABLE everything AS
                   SELECT id, minhash(body, 128, 'words', 2) AS sig FROM given;
                   CREATE TABLE store AS FROM everything LIMIT 0""")
    for night in range(4):
        con.execute(f"""
            INSERT INTO store
            WITH fresh AS (FROM everything WHERE id // 2600 = {night}),
            unseen AS (FROM fresh WHERE id NOT IN (SELECT left_id FROM
                lsh_join('fresh', id, sig, 'store', id, sig, signatures := true, top := 1)))
            FROM lsh_dedup('unseen', id, sig, signatures := true)""")
    batch = con.execute("FROM lsh_dedup('everything', id, sig, signatures := true)").fetchall()
    assert sorted(con.execute("FROM store").fetchall()) == sorted(batch)
    assert 50 < len(batch) < 800


SLIPS = [
    ("id, 'body'", "source must be a column .* write body without single quotes"),
    ("id, 'lower(body)'", r".* write lower\(body\) without"),
    ("id, lower('body')", ".* write body without"),
    ("id, nullif('body', '')", ".* write body without"),
    ("id, [x FOR x IN string_split('body', ' ')]", ".* write body without"),
    ("id, minhash_tokens('body')", ".* write body without"),
    ("id, minhash('body', 8), signatures := true", ".* write body without"),
    ("id, minhash(lower('body'), 128), signatures := true", ".* write body without"),
    ("id, lower(concat_ws(' ', 'tenant', 'body'))", ".* got the constant 'tenant"),
    ("id, minhash_tokens('bdoy')", ".* write column names without single quotes"),
    ("id, body, within := (id // 10, 'tenant')", "within must be .* write tenant"),
    ("id, body, within := 'tenant'", "within must be a column .* write tenant"),
    ("'id', body", "id must be a column"),
    ("id // 10, body", "id must be unique, got 0 in 4 rows"),
    ("nullif(id, 3), body", "id cannot be NULL"),
    ("id, id", "source must be text, .* got INTEGER"),
    ("id, body, threshold := 80", "threshold must be above 0 and at most 1, got 80"),
    ("id, body, threshold := 0", "threshold must be above 0"),
    ("id, body, threshold := NULL", "threshold must be .* got NULL"),
    ("id, body, threshold := 0.01", "recall 0.99 is out of reach"),
    ("id, body, normalize := 'yes'", "normalize must be true or false, got 'yes'"),
    ("id, [body], normalize := true", "normalize := true applies only to text"),
    ("id, [body], tokenizer := 'text'", "tokenizer := 'text' applies only to text"),
    ("id, body, bands := 4", "give both bands and rows"),
    ("id, body, bands := 40, rows := 7", r"bands \* rows must be at most 256, got 40 \* 7"),
    ("id, body, tokenizer := 'word'", "tokenizer must be"),
    ("id, [body], ngram := 2", "ngram := 2 applies only to text"),
    ("id, minhash(body, 64)", "source looks like signatures .* signatures := true"),
    ("id, body, signatures := true", r"a signature must be a BIGINT\[\], got VARCHAR"),
    ("id, minhash(body, 64), signatures := true, ngram := 2", "ngram has no meaning"),
    ("id, minhash(body, 64)[:id // 2], signatures := true", ".*same length, got 35 and 45"),
    ("id, minhash(body, 2), signatures := true", ".*out of reach .* with 2 positions"),
]


@pytest.mark.parametrize(("arguments", "message"), SLIPS)
def test_slips_are_errors(rows, arguments, message):
    for name in ONE_TABLE:
        with pytest.raises(duckdb.Error, match=f"{name}: {message}"):
            rows(f"SELECT count(*) FROM {name}('docs', {arguments})")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("lsh_dedup('docs', id, body, keep_max := 'id')", "keep_max must be a column"),
        ("lsh_duplicates('docs', id, body, keep_min := 'id')", "keep_min must be a column"),
        ("lsh_dedup('docs', id, body, 0.99)", "keep_max .* constant 0.99; .* threshold := "),
        ("lsh_duplicates('docs', id, body, keep_min := true)", "keep_min must be a column"),
        ("simhash_self_join('docs', id, simhash('body'))", "write body without"),
        ("lsh_join('docs', id, body, 'docs', id, 'body')", "source must be a column"),
        ("lsh_join('docs', id, body, 'docs', 1, body)", "right_id must be unique"),
        ("lsh_join('docs', id, body, 'docs', id, body, top := 0)", "top must be between"),
        ("lsh_join('docs', id, [id], 'docs', id, [id::BIGINT])", "match only if their types do"),
        (
            "lsh_join('docs', id, minhash(body, 64), 'docs', id, minhash(body, 128, 'words', 2),"
            " signatures := true)",
            "got 64 and 128",
        ),
        ("lsh_dedup('docs', id, body, passage := -1)", "passage must be between 0 and"),
        ("lsh_dedup('docs', id, [body], passage := 3)", "passage := 3 applies only to text"),
        ("lsh_dedup('docs', id, body, passage := 3, tokenizer := 'words')", "needs the 'text'"),
        ("lsh_dedup('docs', id, [1], passage := 3, signatures := true)", "got signatures"),
        ("lsh_dedup('docs', id, MAP {1: 2})", r"write map_entries\(x\)"),
        ("lsh_self_join('docs', 1, [1])", "id must be unique"),
        ("lsh_self_join('docs', tenant, body)", "id (must be unique|cannot be NULL)"),
        ("lsh_profile('docs', id, body, sample := 0)", "sample must be between"),
        ("simhash_self_join('docs', id, body)", "simhash_self_join: .* got VARCHAR"),
        ("simhash_self_join('docs', 1, simhash(body))", "id must be unique"),
        ("simhash_self_join('docs', id, simhash(body), distance := -1)", "got -1"),
    ],
)
def test_slips_of_particular_macros_are_errors(rows, call, message):
    with pytest.raises(duckdb.Error, match=message):
        rows(f"FROM {call}")


@pytest.mark.parametrize(
    "arguments",
    [
        "concat_ws(' ', 'body', body)",
        "concat('year', ': ', body)",
        "record['body'] || ' x'",
        "concat(to_json(record) ->> 'body', date_part('year', day))",
        "minhash(body, 128, 'words', 2), signatures := true",
        "\"END\" || ' x'",
        '"it\'s"',
        'body, within := same, keep_max := one, keep_min := "2024"',
        "body, within := same || 'x', keep_max := NULL, keep_min := id + 0 * random()",
    ],
)
def test_constants_that_are_meant_are_no_slips(con, rows, arguments):
    con.execute("""
        CREATE TABLE raw AS SELECT i AS id, 'a b ' || i // 2 AS "TEXT" FROM range(4) AS t(i);
        CREATE VIEW t AS SELECT id, 'x ' || "TEXT" AS body, {body: body} AS record, body AS "END",
            body AS "it's", DATE '2020-01-01' AS day, 1 AS year, 1 AS type, 'a' AS same, 1 AS one,
            id AS "2024" FROM raw""")
    query = f"SELECT id FROM lsh_duplicates('t', id, {arguments}, threshold := 1)"
    assert sorted(rows(query)) == [(1,), (3,)]


@pytest.mark.parametrize(
    "option",
    [
        "keep_max := body IS NOT NULL",
        "keep_min := (id < 0)::INTEGER",
        "within := CASE WHEN id BETWEEN 0 AND 9 THEN 'few' ELSE 'many' END",
    ],
)
def test_a_condition_that_holds_for_every_row_is_no_constant(con, rows, option):
    con.execute("CREATE TABLE t AS SELECT i AS id, 'a b ' || i // 2 AS body FROM range(4) t(i)")
    assert sorted(rows(f"SELECT id FROM lsh_dedup('t', id, body, {option})")) == [(0,), (2,)]
    assert sorted(rows(f"SELECT id FROM lsh_duplicates('t', id, body, {option})")) == [(1,), (3,)]
    with pytest.raises(duckdb.Error, match="keep_max must be a column"):
        rows("FROM lsh_dedup('t', id, body, true)")


def test_a_quoted_name_is_shown_as_it_must_be_written(rows):
    with pytest.raises(duckdb.Error, match='write "my body" without'):
        rows("""WITH t(id, "my body") AS (VALUES (1, 'a')) FROM lsh_dedup('t', id, 'my body')""")


def test_within_cannot_be_text_on_one_side_only(rows):
    query = """WITH a(i, s, zip) AS (VALUES (1, 'x', 5)), b(i, s, zip) AS (VALUES (2, 'x', {}))
               FROM lsh_join('a', i, s, 'b', i, s, within := zip)"""
    assert rows(query.format("5.0")) == [(1, 2, 1)]
    assert rows(query.format("NULL::VARCHAR")) == []
    with pytest.raises(duckdb.Error, match="lsh_join: within must be text .* INTEGER and VARCHAR"):
        rows(query.format("'5.0'"))


@pytest.mark.parametrize("name", ONE_TABLE)
def test_slips_are_errors_even_with_nothing_to_join(con, rows, name):
    con.execute("DELETE FROM docs WHERE id > 9")
    with pytest.raises(duckdb.Error, match="id must be unique"):
        rows(f"FROM {name}('docs', id // 2, body)")
    con.execute("DELETE FROM docs; CREATE TABLE never AS FROM docs")
    with pytest.raises(duckdb.Error, match="got 80"):
        rows(f"FROM {name}('never', id, body, threshold := 80)")
