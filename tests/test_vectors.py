"""Stored values: the pinned vectors, through SQL, under each setting that changes Arrow."""

import hashlib
import json

import cases
import generate
import pytest
import reference

from duckdb_minhash.kernels.text import unicode

VECTORS = json.loads(generate.PATH.read_text("utf-8"))
ELEMENTS = VECTORS["elements"]
SETTINGS = [
    "TimeZone = 'Asia/Kathmandu'",
    "arrow_lossless_conversion = true",
    "arrow_lossless_conversion = true; SET produce_arrow_string_view = true",
    "arrow_large_buffer_size = true",
    "arrow_output_version = '1.5'",
    "arrow_output_version = '1.5'; SET arrow_output_list_view = true;"
    " SET produce_arrow_string_view = true",
    "arrow_output_version = '1.4'; SET arrow_output_list_view = true;"
    " SET arrow_large_buffer_size = true; SET arrow_lossless_conversion = true",
]


def test_the_file_is_what_the_reference_generates():
    assert generate.PATH.read_text("utf-8") == generate.generate()


def test_the_unicode_table_is_frozen():
    assert hashlib.sha256(unicode.classes()).hexdigest()[:16] == "3fb96083f8dc1500"


def test_published_signatures(value):
    assert value("minhash('the quick brown fox', 8)") == [
        *(3159476979880464507, 1429234371446826077, 5097220477338837324, 3733831081471518593),
        *(-4862306691207948953, 2756491118856744969, 627153400513632819, 176151646767040178),
    ]
    assert value("minhash(['a', 'b', 'c'], 8)") == [
        *(3508827723414499431, -6178191346546239874, 3281409427696077258, 3428563401114183193),
        *(1904788514007754420, 1208974314325466741, 4104173205064672066, 7726621793539914212),
    ]


def test_published_simhashes(value):
    fox = "the quick brown fox jumps over the lazy dog"
    cat = fox.replace("fox", "cat")
    assert value("simhash128(?)", fox) == 0x5C9AA96F31A9CD91_CAB7991C5475EDEE
    assert value("simhash(?)", cat) == 0xC2E7991C1465E56F
    assert value("simhash('the fox')") == 0x54B080184441C10C
    assert value("simhash_distance(simhash(?), simhash(?))", fox, cat) == 8


def test_texts(value):
    for case in VECTORS["normalized"]:
        assert value("minhash_normalize(?)", case["text"]) == case["normalized"]
    for case in VECTORS["texts"] + VECTORS["typed texts"]:
        how = case["text"], case["tokenizer"], case["ngram"]
        assert value("minhash(?, 8, ?, ?)", *how) == case["signature"], how
        assert value("minhash_tokens(?, ?, ?)", *how) == case["tokens"], how


@pytest.mark.parametrize("case", ELEMENTS, ids=lambda case: case["name"])
def test_elements(value, case):
    assert value(f"minhash({case['sql']}, 8)") == case["signature"]


@pytest.mark.parametrize("name", cases.SCALARS)
def test_a_variant_element_is_its_member(value, name):
    sql, elements = cases.SCALARS[name]
    assert value(f"minhash(({sql})::VARIANT, 8)") == reference.minhash(elements, 8)
    assert value(f"minhash(({sql})::VARIANT[], 8)") == reference.minhash(elements, 8)


@pytest.mark.parametrize("setting", SETTINGS)
def test_no_setting_changes_a_value(con, setting):
    con.execute(f"SET {setting}")
    for case in ELEMENTS:
        query = (
            f"SELECT minhash(CASE WHEN i <> 1 THEN [{case['sql']}] END[1], 8) FROM range(3) t(i)"
        )
        found = [row[0] for row in con.execute(query).fetchall()]
        assert found == [case["signature"], None, case["signature"]], case["name"]
    text = VECTORS["texts"][0]
    assert con.execute("SELECT minhash(?, 8)", [text["text"]]).fetchall() == [(text["signature"],)]


def test_band_keys(value):
    for case in VECTORS["bands"]:
        layout = case["signature"], case["bands"], case["rows"]
        assert value("minhash_bands(?, ?, ?)", *layout) == case["keys"]


def test_the_rows_of_an_index(con):
    for case in VECTORS["index"]:
        query = f"WITH t AS (SELECT ? AS source) FROM lsh_index('t', 7, source, {case['options']})"
        (_, _, checksum, settings), *keyed = con.execute(query, [case["source"]]).fetchall()
        assert keyed == [(key, 7, None, None) for key in sorted(case["keys"])]
        assert checksum == case["checksum"]
    assert [column[0] for column in con.description] == ["key", "id", "checksum", "settings"]
    assert settings == (
        '{"format": 1, "threshold": 0.8, "recall": 0.99, "signatures": true, "within": false, '
        '"bands": 3, "rows": 4}'
    )


def test_simhashes(value):
    for case in VECTORS["simhash"]:
        expected = case["hex"] and int(case["hex"], 16)
        assert value("simhash128(?)", case["source"]) == expected
        assert value("simhash(?)", case["source"]) == (expected and expected % 2**64)


def test_the_sweep(value):
    found = (value("minhash(?, ?, ?, ?)", text, k, *how) for text, *how, k in cases.sweep())
    assert generate.checksum(found) == VECTORS["sweep"]


def test_every_token_length(con):
    texts = [
        " " * (length % 7) + "".join(chr(97 + (i * i + length) % 26) for i in range(length))
        for length in range(301)
    ]
    query = "SELECT minhash(t, 4), minhash([t], 4) FROM (SELECT unnest(?) AS t)"
    expected = [(reference.minhash(t.split(), 4), reference.minhash([t], 4)) for t in texts]
    assert con.execute(query, [texts]).fetchall() == expected


@pytest.mark.parametrize("size", [3, 40, 700, 3000])
def test_every_k(value, size):
    words = [f"w{i}" for i in range(size)]
    expected = reference.minhash(words, 256)
    for k in range(1, 257, 1 if size == 3 else 17):
        assert value("minhash(?, ?)", " ".join(words), k) == expected[:k]
