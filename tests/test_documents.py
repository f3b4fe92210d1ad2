import datetime
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from duckdb_minhash import MinHash, MinhashError, MinHashLSH, simhash, similarity

TEXTS = ["the quick brown fox", "ошибка диска 42", "東京都に行く", "x", "long " * 99 + "tail"]


@pytest.mark.parametrize("settings", [(128, "words", 2), (3, "ascii", 1), (256, "chars", None)])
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


@pytest.fixture(scope="module")
def signatures():
    """Windows that slide over the integers, so that neighbours are similar to every degree."""
    return np.array(MinHash().signatures(range(i, i + 40) for i in range(300)))


def filled(signatures, **settings):
    index = MinHashLSH(**settings)
    for key, signature in enumerate(signatures):
        index.insert(key, signature)
    return index


def test_query_gives_exactly_the_keys_that_share_a_band_and_reach_the_threshold(signatures):
    index = filled(signatures, threshold=0.75, bands=4, rows=8)
    for key in range(300):
        if key % 4:
            index.remove(key)
    index.insert(1, signatures[1])
    live = [*range(0, 300, 4), 1]
    for signature in signatures:
        equal = signatures == signature
        shares = equal[:, :32].reshape(-1, 4, 8).all(axis=2).any(axis=1)
        expected = [key for key in live if shares[key] and equal[key].mean() >= 0.75]
        assert index.query(signature) == sorted(expected, key=lambda key: -equal[key].sum())
    assert len(index) == 76 and 1 in index and 2 not in index


def test_an_error_leaves_the_index_as_it_was(signatures):
    index = filled(signatures[:1])
    for call, message in [
        (lambda: index.insert(0, signatures[200]), "a key must be new, got 0"),
        (lambda: index.insert(1, signatures[1][:64]), "must be 128, got 64"),
        (lambda: index.query(signatures[1] / 2), "signed integers"),
        (lambda: index.remove("x"), "got 'x'"),
    ]:
        with pytest.raises(MinhashError, match=message):
            call()
    assert (len(index), index.query(signatures[0]), index.query(signatures[200])) == (1, [0], [])


def test_threads_can_share_an_index(signatures):
    index = MinHashLSH()

    def ingest(key):
        index.insert(key, signatures[key])
        return key in index.query(signatures[key])

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(ingest, range(300)))


def test_a_saved_index_loads_and_gives_the_macros_the_same_pairs(signatures, tmp_path, con):
    index, path = filled(signatures, threshold=0.7), tmp_path / "index.parquet"
    index.insert(-1, None)
    index.remove(7)
    index.save(path)
    for copy in (MinHashLSH.load(path), pickle.loads(pickle.dumps(index))):
        assert repr(copy) == repr(index) and -1 in copy and copy.query(None) == []
        assert [copy.query(s) for s in signatures] == [index.query(s) for s in signatures]
    con.read_parquet(str(path)).create_view("saved")
    found = con.sql(
        "SELECT id_a, id_b "
        "FROM lsh_self_join('saved', id, signature, signatures := true, threshold := 0.7)"
    )
    assert set(found.fetchall()) == {
        (a, b) for a in range(300) for b in index.query(signatures[a]) if a < b and a != 7
    }


def test_a_failed_save_leaves_the_old_file(signatures, tmp_path, monkeypatch):
    path = tmp_path / "index.parquet"
    MinHashLSH().save(path)
    index = filled(signatures[:2])

    def fill_the_disk(table, where, **options):
        where.write_bytes(b"PAR1")
        raise OSError("No space left on device")

    monkeypatch.setattr(pq, "write_table", fill_the_disk)
    with pytest.raises(OSError):
        index.save(path)
    index.insert("text", signatures[2])
    with pytest.raises(MinhashError, match="got int and str"):
        index.save(path)
    assert list(tmp_path.iterdir()) == [path] and len(MinHashLSH.load(path)) == 0


def test_load_refuses_other_files_and_later_versions(tmp_path):
    path = tmp_path / "index.parquet"
    later = {"duckdb_minhash.index": '{"version": 2}'}
    for metadata, message in [(None, "from MinHashLSH.save"), (later, "must be 1, got 2")]:
        pq.write_table(pa.table({"id": [1]}, metadata=metadata), path)
        with pytest.raises(MinhashError, match=message):
            MinHashLSH.load(path)


def test_a_record_or_a_frame_is_not_signed_by_its_names():
    mh, frame = MinHash(), pd.DataFrame({"body": ["a", None]}, dtype="string")
    for slip in ({"body": "a"}, frame):
        for sign in (mh.signature, mh.signatures):
            with pytest.raises(MinhashError, match=r"pass a field, as in x\['body'\]"):
                sign(slip)
    first, missing = mh.signatures(frame["body"])
    assert missing is None
    assert (first == mh.signature(Counter("aa"))).all()
