"""The scalar and aggregate functions: NULLs, types, laws and errors."""

import duckdb
import pytest

SIG = "minhash('a b', 8)"


@pytest.mark.parametrize(
    "expression",
    [
        "minhash('?!', 8)",
        "minhash('', 8)",
        "minhash([], 8)",
        "minhash(NULL, 8)",
        "minhash(NULL::INTEGER[], 8)",
        "minhash(NULL::JSON, 8)",
        "minhash(NULL::VARIANT, 8)",
        """minhash('{"a": 1}'::JSON, 8)""",
        "minhash('42'::JSON, 8)",
        "minhash('null'::JSON, 8)",
        "minhash('[]'::JSON, 8)",
        "minhash(42::VARIANT, 8)",
        "minhash({'a': 'b'}::VARIANT, 8)",
        "minhash_tokens(NULL)",
        f"minhash_similarity({SIG}, NULL)",
        "minhash_similarity(NULL, NULL)",
        "minhash_bands(NULL, 4)",
        f"minhash_bands({SIG}, NULL)",
        "minhash_merge(NULL, NULL)",
        "minhash_merge_agg(NULL)",
        "minhash_merge_agg(minhash('a', 8)) WHERE false",
        "minhash_agg(1, 8) WHERE false",
        "minhash_cardinality(NULL)",
        "set_jaccard('a', '?')",
        "set_jaccard(NULL, [1])",
        "set_containment('', 'a')",
        "simhash(' ')",
        "simhash(NULL)",
        "simhash([NULL])",
        "simhash128([])",
        "simhash_distance(simhash('a'), NULL)",
        "lsh_probability(NULL, 1, 1)",
    ],
)
def test_no_set_gives_null(value, expression):
    assert value(expression) is None


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("'b a, b'", "['a', 'b']"),
        ("'a b'::ENUM('a b', 'it''s')", "'a b'"),
        ("""'"a\\u0020b"'::JSON""", "'a b'"),
        ("'a b'::VARIANT", "'a b'"),
        ("'[1, 2,]'::JSON", "[2, 1]::BIGINT[]"),
        ("'[NaN, nan, -Infinity, 1e999]'::JSON", "['nan', '-inf', 'inf']::DOUBLE[]"),
        ("[NULL]::DATE[]", "[NULL]::VARCHAR[][]"),
        ("[1.5]", "[1.500]::DECIMAL(30, 10)[]"),
        ("[{'a': 1, 'b': 2}]", "[{'b': 2, 'a': 1}]"),
        ("[MAP {1: 2, 3: 4}]", "[MAP {3: 4, 1: 2}]"),
        ("""'[{"a": "x"}]'::JSON""", "[{'a': 'x'}]"),
        ("['A' COLLATE nocase]", "['A']"),
    ],
)
def test_equal_sets_have_equal_signatures(value, a, b):
    assert value(f"minhash({a}, 8) = minhash({b}, 8)") is True


def test_types_keep_equal_looking_values_apart(value):
    kinds = (
        "TINYINT INTEGER BIGINT UBIGINT HUGEINT UHUGEINT DOUBLE FLOAT DECIMAL(38,0) VARCHAR BIGNUM"
    )
    found = [tuple(value(f"minhash([1]::{kind}[], 4)")) for kind in kinds.split()]
    assert len(set(found)) == len(found)
    assert value("""set_containment('[1, "1", 1.0]'::JSON, ['1'])""") == 1 / 3


def test_a_json_column_can_mix_texts_and_arrays(con):
    rows = ['"a b c"', '["a", "b", "c"]', "7", None, '"?"', '["x"]']
    for cast in ("JSON", "JSON::VARIANT"):
        same = f"minhash(j::{cast}, 8) = minhash('a b c', 8)"
        query = f"SELECT {same} FROM unnest(?) AS t(j)"
        found = [same for (same,) in con.execute(query, [rows]).fetchall()]
        assert found == [True, True, None, None, None, False]


@pytest.mark.parametrize("k", ["8", "4 + 4", "16 / 2", "(SELECT 8)", "8::UHUGEINT", "k := 8"])
def test_k_is_any_constant(value, k):
    assert value(f"minhash('a b', {k})") == value(SIG)


def test_defaults(value):
    text = "'ошибка диска a b c'"
    assert value(f"minhash_tokens({text})") == ["a", "b", "c"]
    assert value(f"minhash({text}, 8, 'text') = minhash({text}, 8, 'text', 5)")
    assert value("minhash_tokens('abcd', tokenizer := 'chars')") == ["abc", "bcd"]
    assert value("minhash_tokens('a b', ngram := 3)") == ["a b"]
    assert value("minhash_tokens('?')") == []
    assert value("set_jaccard('ошибка диска 42', 'оплата прошла 42')") == 0.2


def test_functions_work_inside_macros_lambdas_and_windows(con):
    con.execute("CREATE TEMP MACRO sign_it(x) AS minhash(x, 8)")
    query = f"""
        SELECT sign_it(s) = {SIG}, list_transform([s], lambda x: minhash(x, 8))[1] = {SIG},
               minhash(string_agg(s, ' ') OVER (), 8) = {SIG}
        FROM (VALUES ('a b'), ('b a')) AS t(s)"""
    assert con.execute(query).fetchall() == [(True, True, True)] * 2


def test_aggregates_and_outer_columns_keep_their_types(con):
    query = """
        SELECT minhash(list(v), 8), minhash_agg(v, 8), minhash(any_value([v]::VARIANT), 8),
               any_value((SELECT minhash([v], 8))), minhash([1::TINYINT], 8)
        FROM (SELECT 1::TINYINT::VARIANT AS v)"""
    assert len(set(map(tuple, con.execute(query).fetchall()[0]))) == 1


def test_a_source_is_evaluated_once(con):
    seen = []
    con.create_function("costly", lambda i: seen.append(i) or "a b", ["BIGINT"], "VARCHAR")
    con.execute("SELECT minhash(costly(i), 8) FROM range(5) AS t(i)").fetchall()
    assert seen == [0, 1, 2, 3, 4]


def test_rows_may_have_signatures_of_different_lengths(con):
    query = """
        SELECT minhash_similarity(s, s), minhash_bands(s, 2), minhash_merge(s, NULL) = s
        FROM (VALUES ([1, 2]), (NULL), ([1, 2, 3, 4])) AS t(s)"""
    short, nothing, long = con.execute(query).fetchall()
    assert (short[0], short[2], long[0], long[2]) == (1, True, 1, True)
    assert nothing == (None, None, None)
    assert len({*short[1], *long[1]}) == 4


def test_equal_values_in_different_bands_have_different_keys(value):
    assert len(set(value("minhash_bands([7, 7, 7, 7], 4)"))) == 4


def test_merging_parts_gives_the_whole(con):
    con.execute("""
        CREATE TABLE t AS SELECT i % 50 AS g, i % 7 AS part, nullif(hash(i) % 900, 3) AS v
        FROM range(20000) AS t(i)""")
    query = """
        WITH parts AS (
            SELECT g, part, minhash_agg(v, 32) AS s FROM t GROUP BY ALL
            UNION ALL SELECT 1, 9, NULL),
        merged AS (
            SELECT g, minhash_merge_agg(s) AS a,
                   minhash_merge(minhash_merge_agg(CASE WHEN part < 3 THEN s END),
                                 minhash_merge_agg(CASE WHEN part >= 3 THEN s END)) AS b
            FROM parts GROUP BY g)
        SELECT count(*) FROM merged JOIN (SELECT g, minhash(list(v), 32) AS whole FROM t GROUP BY g)
        USING (g) WHERE a = whole AND b = whole"""
    assert con.execute(query).fetchall() == [(50,)]


def test_aggregated_values_are_not_tokenized(value):
    assert value("minhash_agg('a b', 8) = minhash(['a b'], 8)")


def test_exact_similarity_with_either_side_constant(con):
    query = """
        SELECT bool_and(set_jaccard(l, range(10)) = least(n, 10) / greatest(n, 10)),
               bool_and(set_containment(range(10), l) = least(n, 10) / 10),
               bool_and(set_containment(l, range(10)) = least(n, 10) / n),
               bool_and(set_jaccard(l, range(1, n + 1)) = (n - 1) / (n + 1))
        FROM (SELECT 1 + i % 1500 AS n, range(n) AS l FROM range(3000) AS t(i))"""
    assert con.execute(query).fetchall() == [(True, True, True, True)]


def test_a_short_text_is_contained_in_a_long_one(value):
    words = [f"w{i}" for i in range(1000)]
    assert value("set_containment(?, ?)", " ".join(words[500:510]), " ".join(words)) == 1


def test_simhash_distance_at_either_width(value):
    assert value("simhash_distance(0::UBIGINT, 18446744073709551615::UBIGINT)") == 64
    assert value("simhash_distance(0::UHUGEINT, ~0::UHUGEINT)") == 128
    assert value("simhash_distance(-1::BIGINT, 1::UBIGINT)") == 63
    assert value("typeof(simhash_distance(simhash128('a'), simhash128('b')))") == "INTEGER"


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("minhash(42, 8)", "minhash: source must be .* got INTEGER; cast it with x::VARCHAR"),
        ("minhash(uuid(), 8)", "got UUID"),
        ("minhash('a'::BLOB, 8)", "got BLOB"),
        ("minhash(MAP {1: 2}, 8)", r"got MAP\(INTEGER, INTEGER\)"),
        ("minhash('a', 0)", "minhash: k must be between 1 and 256, got 0"),
        ("minhash('a', 257)", "got 257"),
        ("minhash('a', 8.5)", "k must be an integer .* got 8.5"),
        ("minhash('a', '8')", "got '8'"),
        ("minhash('a', true)", "got true"),
        ("minhash(NULL, NULL)", "got NULL"),
        ("minhash('a', i) FROM range(1, 3) t(i)", "k must be the same for every row, got 1 and 2"),
        ("minhash('a', 300, 'text')", "minhash: k must be between 1 and 256, got 300"),
        ("minhash_agg(1, 0)", "minhash_agg: k must"),
        ("minhash('a', 8, tokenizer := 'word')", "tokenizer must be .* got 'word'"),
        ("minhash('a', 8, ngram := 65)", "ngram must be between 1 and 64, got 65"),
        ("minhash(['a'], 8, ngram := 2)", "ngram := 2 applies only to text"),
        ("minhash('[1]'::JSON, 8, tokenizer := 'chars')", "'chars' applies only to text"),
        ("minhash_tokens(['a'])", r"minhash_tokens: text must be VARCHAR, got VARCHAR\[\]"),
        ("minhash_similarity(minhash('a', 64), minhash('a', 128))", "same length, got 64 and 128"),
        ("minhash_similarity([1, NULL], [1, 2])", "minhash_similarity: .* cannot hold NULL"),
        ("minhash_similarity('a', 'b')", r"must be a BIGINT\[\], got VARCHAR"),
        ("minhash_similarity([], [])", "cannot be empty"),
        (f"minhash_bands({SIG}, 3)", "must divide the signature's length 8 .* got 3"),
        (f"minhash_bands({SIG}, 3, 3)", r"at most the signature's length 8, got 3 \* 3"),
        (f"minhash_bands({SIG}, 0)", "minhash_bands: bands must be between"),
        ("minhash_merge([1], [1, 2])", "minhash_merge: .* got 1 and 2"),
        ("minhash_merge_agg(s) FROM (VALUES ([1]), ([1, 2])) t(s)", "got 1 and 2"),
        ("set_jaccard([1, 2], [1, 2]::BIGINT[])", r"set_jaccard: .* as in x::BIGINT\[\]"),
        ("set_containment('1', [1])", r"got VARCHAR and INTEGER\[\]"),
        ("set_jaccard([{'a': 1}], [{'b': 1}])", "match only if their types do"),
        ("set_jaccard('[1]'::JSON, [1])", r"got JSON and INTEGER\[\]"),
        ("simhash([1])", r"simhash: .* got INTEGER\[\]"),
        ("simhash_distance(simhash('a'), simhash128('a'))", "same width"),
        ("simhash_distance('1', '2')", "got VARCHAR"),
        ("lsh_probability(80, 18, 6)", "between 0 and 1, got 80"),
        ("lsh_probability(0.8, 0, 6)", "bands must be a positive integer, got 0"),
        ("* FROM lsh_plan(80)", "lsh_plan: threshold .* got 80; for 80%, write 0.8"),
        ("* FROM lsh_plan(0.01)", "out of reach .* up to 0.92"),
        ("* FROM lsh_plan(0.01)", "out of reach .* up to 0.923685"),
    ],
)
def test_errors_name_the_function_the_rule_and_the_value(value, expression, message):
    with pytest.raises(duckdb.Error, match=message):
        value(expression)
