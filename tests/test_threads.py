"""Sharing work among threads, also on a machine with more cores than this one."""

import functools
import gc
import threading
import weakref

import duckdb
import numpy as np
import oracle
import pyarrow as pa
import pytest

from duckdb_minhash.joins import intake, records
from duckdb_minhash.joins.spill import Spill
from duckdb_minhash.kernels import parallel


@pytest.fixture(autouse=True)
def eight_cores(monkeypatch):
    monkeypatch.setattr(parallel, "CORES", 8)


def on_threads(count, work):
    threads = [threading.Thread(target=work, args=[i]) for i in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def test_tasks_run_side_by_side_and_give_results_in_order():
    meeting = threading.Barrier(4, timeout=30)
    assert parallel.run(lambda i: (meeting.wait(), i)[1], range(4), 4) == [0, 1, 2, 3]


@pytest.mark.parametrize("bringers", [1, 3, 40])
def test_every_task_is_done_once_and_few_wait(bringers):
    backlog, done, waiting = parallel.Backlog(4), [], []
    data = np.arange(20_000)[::-1]

    def task(name):
        np.sort(data)
        done.append(name)

    def bring(bringer):
        for i in range(50):
            backlog.add([functools.partial(task, (bringer, i))])
            waiting.append(len(backlog._tasks))

    on_threads(bringers, bring)
    backlog.finish()
    assert sorted(done) == [(bringer, i) for bringer in range(bringers) for i in range(50)]
    assert max(waiting) <= 12 + bringers


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_in_a_task_reaches_the_caller_and_ends_the_rest(error):
    done = []

    def fail():
        raise error

    backlog = parallel.Backlog(4)
    with pytest.raises(error):
        backlog.add([fail])
        backlog.finish()
    with pytest.raises(error):
        backlog.add([lambda: done.append(1)])
    assert not done


def test_a_failed_table_is_freed_without_the_garbage_collector(con, monkeypatch):
    tables = weakref.WeakSet()

    def full(piece, first, wanted, spec, rule, spill):
        tables.add(spill)
        raise OSError("no space left")

    monkeypatch.setattr(records, "batch_of", full)
    con.execute("SET threads = 1; CREATE TABLE t AS FROM range(99) AS t(i)")
    gc.disable()
    try:
        with pytest.raises(duckdb.Error, match="no space left"):
            con.execute("FROM lsh_dedup('t', i, i::TEXT)").fetchall()
        con.execute("SELECT 1").fetchall()
        assert not tables
    finally:
        gc.enable()


def test_threads_spill_at_once(tmp_path):
    spill, stored = Spill(10_000, tmp_path), {}

    def keep(thread):
        for i in range(30):
            stored[thread, i] = spill.keep(np.full((2, 100 * i), 100 * thread + i))

    on_threads(8, keep)
    for (thread, i), read in stored.items():
        assert np.array_equal(read(), np.full((2, 100 * i), 100 * thread + i))
    assert len(stored) == 240 and 0 < spill.held <= 10_000 and not list(tmp_path.iterdir())


def test_more_cores_change_no_result(con, monkeypatch):
    monkeypatch.setattr(intake, "_BUNDLE", 1 << 16)
    texts = [f"{text} {i % 9}" for i in range(60) for text in oracle.documents(i, 300)]
    con.register("given", pa.table({"id": range(len(texts)), "body": texts}))
    con.execute("CREATE TABLE t AS FROM given; CREATE VIEW few AS FROM t WHERE id % 20 = 0")
    calls = [f"{name}('t', id, body)" for name in ("lsh_clusters", "lsh_duplicates", "lsh_dedup")]
    calls += ["lsh_self_join('t', id, body, tokenizer := 'text', recall := 1)"]
    calls += [f"{name}('few', id, body, 't', id, body)" for name in ("set_nearest", "set_link")]
    for call in calls:
        one, eight = (
            con.execute(f"SET threads = {n}; FROM {call} ORDER BY ALL").fetchall() for n in (1, 8)
        )
        assert one == eight and len(one) > 100
