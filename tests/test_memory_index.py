"""MinHashLSH: its answers, and its files."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import processes
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from duckdb_minhash import MinHash, MinhashError, MinHashLSH, similarity
from duckdb_minhash.index import saved

TEXT = "the river path between the old mill and the stone bridge is closed until the end of April"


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

    def fill_the_disk(writer, table):
        raise OSError("No space left on device")

    monkeypatch.setattr(pq.ParquetWriter, "write_table", fill_the_disk)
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


def test_scores_are_the_estimated_similarities(signatures):
    index = filled(signatures, threshold=0.6)
    expected = [
        (key, similarity(signatures[9], signatures[key])) for key in index.query(signatures[9])
    ]
    assert index.query(signatures[9], scores=True) == expected
    assert expected[0] == (9, 1) and 0.6 <= expected[-1][1] < 0.8


def test_an_index_with_a_minhash_takes_documents_and_signatures():
    mh = MinHash(64)
    index = MinHashLSH(minhash=mh)
    documents = [TEXT, ["a", "b"], list(range(64)), np.arange(100, 164), {2**60, 2**61}]
    for key, document in enumerate(documents):
        index.insert(key, document)
    index.insert("empty", "")
    for key, document in enumerate(documents):
        signature = mh.signature(document)
        for given in (document, signature, signature.tolist()):
            assert index.query(given) == [key]
    assert index.query("") == index.query(float("nan")) == [] and "empty" in index


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: MinHashLSH().insert(1, TEXT), r"MinHashLSH\(minhash="),
        (lambda: MinHashLSH(num_perm=128, minhash=MinHash(64)), "that of minhash, 64, got 128"),
        (lambda: MinHashLSH(minhash=MinHash), "minhash must be a MinHash"),
        (lambda: MinHashLSH(minhash=MinHash()).query(MinHash(64).signature("a")), "128, got 64"),
    ],
)
def test_settings_that_do_not_fit_are_errors(call, message):
    with pytest.raises(MinhashError, match=message):
        call()


def test_the_minhash_settings_are_saved_and_restored(tmp_path):
    mh = MinHash(96, "text", 3, normalize=True)
    index = MinHashLSH(0.5, minhash=mh)
    index.insert("first", TEXT)
    index.save(tmp_path / "index.parquet")
    for copy in (MinHashLSH.load(tmp_path / "index.parquet"), pickle.loads(pickle.dumps(index))):
        assert copy.minhash == mh
        assert copy.query(TEXT.upper(), scores=True) == [("first", 1)]


def test_a_file_of_several_blocks_keeps_every_key(signatures, tmp_path, monkeypatch):
    monkeypatch.setattr(saved, "BLOCK_ROWS", 7)
    index = filled([None if key % 9 == 0 else s for key, s in enumerate(signatures)])
    index.save(tmp_path / "index.parquet")
    copy = MinHashLSH.load(tmp_path / "index.parquet")
    assert len(copy) == 300 and 297 in copy and copy.query(signatures[5])[0] == 5
    assert [copy.query(s) for s in signatures] == [index.query(s) for s in signatures]


def test_damage_anywhere_in_a_file_is_an_error(signatures, tmp_path):
    path = tmp_path / "index.parquet"
    filled(signatures, threshold=0.7).save(path)
    whole, random = path.read_bytes(), np.random.default_rng(0)
    damaged = [whole[:-1], whole[: len(whole) // 2], b"", whole.replace(b": 0.7,", b": 0.9,")]
    for at in random.integers(len(whole) - 4096, size=40):
        damaged.append(whole[:at] + bytes(4096) + whole[at + 4096 :])
        damaged.append(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    for content in damaged:
        path.write_bytes(content)
        with pytest.raises(MinhashError, match="^MinHashLSH.load: the file must be a whole one"):
            MinHashLSH.load(path)


def write_as_the_first_release(path, keys, lists):
    settings = {"version": 1, "threshold": 0.7, "num_perm": 128, "bands": 32, "rows": 4}
    metadata = {"duckdb_minhash.index": json.dumps(settings)}
    table = pa.table({"id": keys, "signature": lists}, metadata=metadata)
    pq.write_table(table, path, use_dictionary=False)


def test_a_file_of_the_first_release_opens(tmp_path):
    mh = MinHash(ngram=2)
    lists = [mh.signature(TEXT), mh.signature("another text"), None]
    write_as_the_first_release(tmp_path / "old.parquet", ["a", "b", "none"], lists)
    index = MinHashLSH.load(tmp_path / "old.parquet")
    assert (len(index), index.threshold, index.bands, index.minhash) == (3, 0.7, 32, None)
    assert [index.query(signature) for signature in lists] == [["a"], ["b"], []]


@pytest.mark.heavy
def test_loading_takes_little_more_memory_than_the_index_holds(tmp_path):
    words = np.random.default_rng(0).integers(1 << 62, size=400_000 * 128)
    lists = pa.ListArray.from_arrays(np.arange(0, words.size + 1, 128, np.int32), words)
    write_as_the_first_release(tmp_path / "old.parquet", np.arange(len(lists)), lists)
    script = f"""
        import pathlib, pyarrow.parquet
        from duckdb_minhash import MinHashLSH
        def kilobytes(name):
            status = pathlib.Path("/proc/self/status").read_text()
            return int(status.split(name + ":")[1].split()[0])
        before = kilobytes("VmRSS")
        index = MinHashLSH.load({str(tmp_path / "old.parquet")!r})
        index.save({str(tmp_path / "new.parquet")!r})
        print(len(index), kilobytes("VmRSS") - before, kilobytes("VmHWM") - before)"""
    count, held, peak = map(int, processes.run(script, prelude="").split())
    assert count == len(lists) and peak < 1.2 * held and peak < 2.5 * words.nbytes / 1024
