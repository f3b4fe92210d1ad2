"""A progress bar on standard error. DuckDB's own would go to standard output, among the rows."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_WIDTH = 30
_INTERVAL = 0.2


@contextmanager
def progress_bar(connection: Any, label: str, quiet: bool) -> Iterator[None]:
    """On a terminal, show how far the connection's current query is while the block runs."""
    if quiet or not sys.stderr.isatty():
        yield
        return
    connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    start, done = time.monotonic(), threading.Event()

    def draw() -> None:
        while True:
            percent = min(max(connection.query_progress(), 0), 100)
            bar = "#" * round(percent * _WIDTH / 100)
            seconds = time.monotonic() - start
            sys.stderr.write(f"\r{label} [{bar:<{_WIDTH}}] {percent:3.0f}% {seconds:.0f} s")
            sys.stderr.flush()
            if done.wait(_INTERVAL):
                return

    thread = threading.Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        sys.stderr.write("\r\x1b[K")
        sys.stderr.flush()
