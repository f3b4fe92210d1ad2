"""Progress and Ctrl-C, as the frame functions and the command share them."""

import contextlib
import io
import signal
import sys
import time

import processes
import pytest

import duckdb_minhash as dm
from duckdb_minhash.joins.job import Job
from duckdb_minhash.queries import progress
from duckdb_minhash.queries.workspace import Workspace

ENDLESS = "SELECT max(hash(i)) FROM range(1000000000000) t(i)"


class Terminal(io.StringIO):
    def isatty(self):
        return True


Notebook = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})


def wait_for(stream, text):
    deadline = time.monotonic() + 60
    while text not in stream.getvalue():
        assert time.monotonic() < deadline, stream.getvalue()
        time.sleep(0.01)


@pytest.mark.parametrize("kind", [Terminal, Notebook])
def test_progress_moves_and_is_erased(con, monkeypatch, kind):
    workspace = Workspace(con)
    monkeypatch.setattr(progress, "DELAY", 0)
    with contextlib.redirect_stderr(kind()) as shown, progress.progress(workspace, "dedup"):
        wait_for(shown, "\rdedup 00:0")
        for share in (0.25, 0.5):
            monkeypatch.setattr(workspace, "share_done", lambda share=share: share)
            wait_for(shown, f"\rdedup  {share:.0%}|")
    assert shown.getvalue().endswith(" \r")


def test_a_frame_function_shows_the_rows_read_and_then_its_search(con, monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    work = Job.work

    def work_when_shown(job, seconds):
        for job.share, text in ((None, "\rpairs 3 rows 00:"), (0.5, "\rpairs  50%|")):
            wait_for(sys.stderr, text)
        monkeypatch.setattr(Job, "work", work)
        work(job, seconds)

    monkeypatch.setattr(Job, "work", work_when_shown)
    relation = con.sql("SELECT 'a' AS body FROM range(3)")
    with contextlib.redirect_stderr(Terminal()) as shown:
        assert len(dm.pairs(relation, "body")) == 3
    assert "50%" in shown.getvalue()
    with contextlib.redirect_stderr(Terminal()) as shown:
        dm.pairs(relation, "body", progress=False)
    assert shown.getvalue() == ""


@pytest.mark.parametrize(
    "kind, delay, quiet", [(io.StringIO, 0, False), (Terminal, 600, False), (Terminal, 0, True)]
)
def test_a_log_a_quick_call_and_a_quiet_one_get_no_progress(con, monkeypatch, kind, delay, quiet):
    monkeypatch.setattr(progress, "DELAY", delay)
    with contextlib.redirect_stderr(kind()) as shown, progress.progress(Workspace(con), "a", quiet):
        time.sleep(0.1)
    assert shown.getvalue() == ""


@pytest.mark.parametrize(
    "number, handler, raised",
    [
        (signal.SIGINT, signal.default_int_handler, KeyboardInterrupt),
        (signal.SIGTERM, lambda *_: sys.exit(143), SystemExit),
    ],
)
def test_a_signal_stops_the_block_even_if_its_exception_is_swallowed(con, number, handler, raised):
    workspace, before = Workspace(con), signal.signal(number, handler)
    try:
        with pytest.raises(raised), workspace.interruptible():
            with contextlib.suppress(raised):
                signal.raise_signal(number)
            workspace.row(ENDLESS)
        assert signal.getsignal(number) is handler
    finally:
        signal.signal(number, before)
    assert workspace.row("SELECT 1") == (1,)


@pytest.mark.heavy
def test_ctrl_c_reaches_the_connection_of_a_relation():
    process = processes.start("""
        con.execute('''CREATE TABLE t AS SELECT
            [hash(i, x) % 3 + 3 * x::UBIGINT FOR x IN range(40)] AS s FROM range(300000) t(i)''')
        def search(rows):
            return len(duckdb_minhash.clusters(con.table("t").limit(rows), "s", bands=1, rows=1))
        print(search(2000), flush=True)
        try:
            search(300000)
        except KeyboardInterrupt:
            print(search(10))""")
    assert process.stdout.readline() == "2000\n"
    time.sleep(2)
    process.send_signal(signal.SIGINT)
    assert processes.finish(process) == "10"
