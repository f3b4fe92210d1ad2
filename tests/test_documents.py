import datetime
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from duckdb_minhash import MinHash, MinhashError, MinHashLSH, simhash, similarity

TEXTS = ["the quick brown fox", "ошибка диска 42", "東京都に行く", "x", "long " * 99 + "tail"]


@pytest.mark.parametrize(
    "settings", [(128, "words", 2), (3, "ascii", 1), (256, "chars", None), (64, "text", None)]
)
def test_texts_get_the_signatures_of_sql(value, settings):
    mh, texts = MinHash(*settings), [*TEXTS, "", None]
    expected = [value("minhash(?::VARCHAR, ?, ?, ?)", text, *settings) for text in texts]
    for found in (map(mh.signature, texts), mh.signatures(texts), mh.signatures(pa.array(texts))):
        assert [None if s is None else s.tolist() for s in found] == expected


@pytest.mark.parametrize(
    "elements, sql",
    [
        ({"a", "b"}, "['a', 'b']"),
        (range(3), "[0, 1, 2]::BIGINT[]"),
        (np.arange(3), "[0, 1, 2]::BIGINT[]"),
        ([None], "[NULL]"),
        ([1, 1.0, "1", True, None], """'[1, 1.0, "1", true, null]'::JSON"""),
        ([{"a": 1}, {"b": 2.5}, (1, 2)], """'[{"a": 1}, {"b": 2.5}, [1, 2]]'::JSON"""),
        ([datetime.date(2026, 3, 2)], "[DATE '2026-03-02']"),
    ],
)
def test_elements_get_the_signatures_of_sql(value, elements, sql):
    assert MinHash(16).signature(elements).tolist() == value(f"minhash({sql}, 16)")


def test_an_empty_set_has_no_signature_and_no_similarity():
    assert MinHash().signatures(["?", [], None, float("nan")]) == [None] * 4
    assert MinHash().signatures([]) == []
    assert MinHash().compare("a", "") is None
    assert simhash(" ") is None


def test_similarity_and_simhash_are_those_of_sql(value):
    expected = value("minhash_similarity(minhash('a b c', 128), minhash('a b d', 128))")
    assert MinHash().compare("a b c", "a b d") == expected
    assert simhash("the fox") == simhash(["the", None, "fox"]) == 0x54B080184441C10C
    assert simhash(TEXTS[1], bits=128) == value("simhash128(?)", TEXTS[1])


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: MinHash(300), "MinHash: num_perm must be between 1 and 256, got 300"),
        (lambda: MinHash().signature(b"a"), "MinHash.signature: a document .* got bytes"),
        (lambda: MinHash().signature("\ud800"), "MinHash.signature: text must be valid Unicode"),
        (lambda: MinHash().signature([2**64]), "MinHash.signature: .* must fit a BIGINT"),
        (lambda: MinHash(ngram=2).signature(["a"]), "MinHash.signature: .* only to text"),
        (lambda: MinHash().signatures("a b"), "MinHash.signatures: .* got one text"),
        (lambda: similarity([1, 2], [1]), "similarity: .* got 2 and 1"),
        (lambda: similarity("a", "b"), "similarity: a signature must be"),
        (lambda: MinHashLSH(80), "MinHashLSH: threshold must be"),
        (lambda: MinHashLSH(bands=32, rows=8), r"MinHashLSH: bands \* rows must be at most 128"),
    ],
)
def test_bad_input_is_an_error_of_the_function_called(call, message):
    with pytest.raises(MinhashError, match=f"^{message}"):
        call()


@pytest.mark.parametrize("tokenizer", ["words", "text", "chars"])
def test_normalize_signs_the_folded_text(value, tokenizer):
    mh, text = MinHash(16, tokenizer, normalize=True), "Café  “ÜBER” -18 ﬁn"
    expected = value("minhash(minhash_normalize(?), 16, ?)", text, tokenizer)
    assert mh.signature(text).tolist() == mh.signatures([text])[0].tolist() == expected
    assert mh.compare(text, 'cafe "uber" -18 fin') == 1
    assert MinHash(16, tokenizer).compare(text, 'cafe "uber" -18 fin') < 1
    assert eval(repr(mh)) == mh != MinHash(16, tokenizer)


def test_a_record_or_a_frame_is_not_signed_by_its_names():
    mh, frame = MinHash(), pd.DataFrame({"body": ["a", None]}, dtype="string")
    for slip in ({"body": "a"}, frame):
        for sign in (mh.signature, mh.signatures):
            with pytest.raises(MinhashError, match=r"pass a field, as in x\['body'\]"):
                sign(slip)
    first, missing = mh.signatures(frame["body"])
    assert missing is None
    assert (first == mh.signature(Counter("aa"))).all()
