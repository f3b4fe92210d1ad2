"""Kernels read raw buffers, so they have to stay inside them, whatever Arrow's layout."""

import json
import os
import sys
import weakref

import numpy as np
import processes
import pyarrow as pa
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

from duckdb_minhash.columns import arrays, sketches
from duckdb_minhash.columns.arguments import Tokenization
from duckdb_minhash.columns.sources import Source
from duckdb_minhash.defaults import PUBLISHED

fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "120")),
    derandomize=True,
    deadline=None,
    database=None,
)

TEXT = st.one_of(
    st.text("ab_9 -", max_size=200),
    st.text("aZ \né中かーไ😀\u0301\x00", max_size=80),
    st.text(max_size=30),
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)
LIST_TYPES = st.sampled_from([pa.list_, pa.large_list, pa.list_view, pa.large_list_view])
TEXT_TYPES = st.sampled_from([pa.string(), pa.large_string(), pa.string_view()])


def nullable(values):
    return st.none() | values


def typed(name, kind, values):
    """(an Arrow type, its Python values, the element that a value is)"""
    return st.just((kind, values, lambda value: (name, value)))


def apply(convert, value):
    return None if value is None else convert(value)


def list_of(maker, inner):
    kind, values, convert = inner
    members = st.lists(nullable(values), max_size=4)
    return maker(kind), members, lambda row: ("LIST", [apply(convert, x) for x in row])


def struct_of(a, b):
    def convert(row):
        return "STRUCT", [("b", apply(b[2], row["b"])), ("a", apply(a[2], row["a"]))]

    values = st.fixed_dictionaries({"a": nullable(a[1]), "b": nullable(b[1])})
    return pa.struct({"a": a[0], "b": b[0]}), values, convert


def map_of(inner):
    kind, values, convert = inner
    pairs = st.dictionaries(TEXT, nullable(values), max_size=3).map(lambda row: list(row.items()))
    return (
        pa.map_(pa.string(), kind),
        pairs,
        lambda row: ("MAP", [(k, apply(convert, v)) for k, v in row]),
    )


ELEMENT_TYPES = st.recursive(
    st.one_of(
        TEXT_TYPES.map(lambda kind: (kind, TEXT, str)),
        typed("BOOLEAN", pa.bool_(), st.booleans()),
        typed("SMALLINT", pa.int16(), st.integers(-(2**15), 2**15 - 1)),
        typed("UBIGINT", pa.uint64(), st.integers(0, 2**64 - 1)),
        typed("FLOAT", pa.float32(), st.floats(width=32)),
        typed("DOUBLE", pa.float64(), st.floats()),
        typed("BLOB", pa.binary_view(), st.binary(max_size=70)),
        typed("DECIMAL", pa.decimal128(20, 4), st.decimals(-(10**9), 10**9, places=4)),
    ),
    lambda inner: st.one_of(
        st.builds(list_of, LIST_TYPES, inner), st.builds(struct_of, inner, inner), inner.map(map_of)
    ),
    max_leaves=3,
)


def layouts(rows, kind, cut):
    """The same rows: plain, as a slice of more, and in chunks."""
    yield pa.array(rows, kind)
    yield pa.array(rows[:cut] + rows + rows, kind).slice(len(rows[:cut]), len(rows))
    yield pa.chunked_array([pa.array(rows[:cut], kind), pa.array(rows[cut:], kind)])


def signed(array, tokenizer=None, ngram=None):
    source = Source(array, None, Tokenization(tokenizer, ngram, PUBLISHED))
    return sketches.minhash(source, 3).to_pylist()


@fuzz
@given(
    st.lists(nullable(TEXT), max_size=6),
    TEXT_TYPES,
    st.sampled_from(["ascii", "words", "chars"]),
    st.integers(1, 4) | st.just(64),
    st.integers(0, 3),
)
def test_tokenizers_match_the_reference(value, rows, kind, tokenizer, ngram, cut):
    tokens = [reference.tokens(row or "", tokenizer, ngram) for row in rows]
    expected = [reference.minhash(members, 3) for members in tokens]
    for array in (*layouts(rows, kind, cut), pa.array(rows, pa.string()).dictionary_encode()):
        assert signed(array, tokenizer, ngram) == expected
    query = "[(t, minhash(t, 3)) FOR t IN [minhash_tokens(x, $2, $3) FOR x IN $1::VARCHAR[]]]"
    found = value(query, [row or "" for row in rows], tokenizer, ngram)
    assert found == list(zip(tokens, expected, strict=True))


# Of Unicode 14 or before, so that Python's normal forms are the format's.
TYPED = st.one_of(
    st.text("ab+- \n", max_size=300),
    st.lists(st.sampled_from(["ab ", "(" * 70, "Ab" * 40, "é", "中", " " * 5, "\u3000"])).map(
        "".join
    ),
    st.text(
        "aE \t.é中か😀ậ\u3099\u0301\u0323\u0345\u0338=\xad\ufe0f\xa0\u1112\u1161\u11ab하"
        "\u212b\u0958\u093c\u0f73\u0bc6\u0bbeﷺßİᾴ“–\u064e\u0654ا\u05b8и\u0306´ｶﾞ",
        max_size=120,
    ),
    st.text(st.characters(max_codepoint=0x896), max_size=40),
)


@fuzz
@given(st.lists(nullable(TYPED), max_size=6), st.integers(1, 6) | st.just(64), st.integers(0, 3))
def test_text_and_normalize_match_the_reference(value, rows, ngram, cut):
    expected = [reference.minhash(reference.elements(x or "", "text", ngram), 3) for x in rows]
    for array in layouts(rows, pa.string(), cut):
        assert signed(array, "text", ngram) == expected
    query = "[(minhash_tokens(x, 'text', $2), minhash_normalize(x)) FOR x IN $1::VARCHAR[]]"
    assert value(query, rows, ngram) == [
        (None, None) if x is None else (reference.tokens(x, "text", ngram), reference.normalize(x))
        for x in rows
    ]


def test_a_long_run_of_marks_and_a_text_that_grows(value):
    for text in ("и" + "\u0301\u0323" * 3000, "ﷺ" * 3000):
        assert value("minhash_normalize(?)", text) == reference.normalize(text)
        assert value("minhash_tokens(?, 'text', 1)", text) == reference.text_tokens(text)


def test_a_row_is_read_alike_whatever_its_neighbours_need():
    for length in range(1, 80):
        for text in ("ж" * length, "x" + "ж" * length, "中" * length):
            expected = reference.minhash(reference.elements(text, "text", 2), 3)
            assert signed(pa.array(["soft\xadhyphen", text]), "text", 2)[1] == expected


def test_runs_are_read_as_their_rows():
    rows = ["a", "a", None, "b c", "b c"]
    runs = pa.RunEndEncodedArray.from_arrays([2, 3, 5], ["a", None, "b c"])
    assert signed(runs[1:]) == signed(pa.array(rows[1:]))


@fuzz
@given(LIST_TYPES, ELEMENT_TYPES, st.integers(0, 3), st.data())
def test_elements_match_the_reference(maker, inner, cut, data):
    kind, lists, convert = list_of(maker, inner)
    rows = data.draw(st.lists(nullable(lists), max_size=5))
    expected = [reference.minhash(convert(row or [])[1], 3) for row in rows]
    for array in layouts(rows, kind, cut):
        assert signed(array) == expected


@fuzz
@given(st.lists(JSON, max_size=5), st.booleans(), st.sampled_from([None, 1]))
def test_json_matches_the_reference(value, members, escape, indent):
    text = json.dumps(members, ensure_ascii=escape, indent=indent)
    assert value("minhash(?::JSON, 3)", text) == reference.minhash(reference.from_json(text), 3)


def test_what_lies_under_a_null_is_ignored():
    validity, offsets = pa.py_buffer(b"\x05"), pa.py_buffer(np.array([0, 1, 2, 3], np.int32))
    texts = pa.Array.from_buffers(pa.string(), 3, [validity, offsets, pa.py_buffer(b"abc")])
    lists = pa.Array.from_buffers(
        pa.list_(pa.string()), 3, [validity, offsets], children=[pa.array(list("abc"))]
    )
    expected = [reference.minhash("a", 3), None, reference.minhash("c", 3)]
    assert signed(texts) == signed(lists) == expected


@pytest.mark.parametrize("make", [np.empty, arrays.empty])
def test_a_result_holds_no_memory_of_pythons(monkeypatch, make):
    """A thread that freed it while Python exits would abort the process."""
    monkeypatch.delattr(pa, "py_buffer")
    words = make(4, np.uint64)
    words[:], address, alive = [1, 2, 3, 4], words.ctypes.data, weakref.ref(words)
    lists = arrays.from_words(words.reshape(2, 2), np.array([0, 2, 4]), np.array([True, False]))
    parts = [arrays.from_numbers(part) for part in (words[1:], words[::-1])]
    del words
    assert alive() is None
    assert [x.to_pylist() for x in (lists, *parts)] == [[[1, 2], None], [2, 3, 4], [4, 3, 2, 1]]
    assert (lists.values.buffers()[1].address == address) == (make is arrays.empty)


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_wide_loads_stop_at_an_unreadable_page():
    script = """
        import ctypes, itertools, mmap
        import numpy as np, pyarrow as pa
        from duckdb_minhash.columns import fingerprints, sketches
        from duckdb_minhash.columns.arguments import Tokenization
        from duckdb_minhash.defaults import PUBLISHED
        from duckdb_minhash.columns.sources import Source
        from duckdb_minhash.columns.sql_types import SqlType

        page = mmap.PAGESIZE
        memory = mmap.mmap(-1, 3 * page)
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        for guard in (address, address + 2 * page):
            assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard), ctypes.c_size_t(page), 0) == 0

        def results(array):
            lists = pa.ListArray.from_arrays([0, 1], array)
            yield sketches.minhash(Source(lists, None, Tokenization(None, None, PUBLISHED)), 20)
            yield fingerprints.fingerprints(array, SqlType("VARCHAR"), 2, 1)[0].tolist()
            yield sketches.normalized(array, SqlType("VARCHAR"))
            for how in itertools.product(["ascii", "words", "chars", "text"], [1, 2]):
                yield sketches.minhash(Source(array, None, Tokenization(*how, PUBLISHED)), 20)

        checked = 0
        units = ["a", "ab ", "é中\\u0301😀"]
        for size, unit, at_end in itertools.product(range(1, 140), units, [0, 1]):
            text = (unit * size)[:size]
            data = text.encode()
            start = 2 * page - len(data) if at_end else page
            memory[start : start + len(data)] = data
            offsets = pa.py_buffer(np.array([0, len(data)], np.int32))
            fenced = pa.foreign_buffer(address + start, len(data))
            array = pa.Array.from_buffers(pa.string(), 1, [None, offsets, fenced])
            checked += list(results(array)) == list(results(pa.array([text])))
        print(checked)"""
    assert processes.run(script, prelude="") == str(139 * 6)
