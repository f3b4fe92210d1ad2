"""Progress on standard error. DuckDB's own bar would go to standard output, among the rows."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

lazy from tqdm import tqdm

from ..udfs import running
from .workspace import Workspace

DELAY = 1.0  # seconds, so that a quick call shows nothing
_INTERVAL = 0.2
_BAR = "{desc} {percentage:3.0f}%|{bar:30}| {elapsed}"
_ROWS = "{desc} {n:,} rows {elapsed}"
_CLOCK = "{desc} {elapsed}"


def _is_watched() -> bool:
    """A notebook's streams are not terminals, but it draws a carriage return as one does."""
    kind = type(sys.stderr).__module__.partition(".")[0]
    return kind in ("ipykernel", "marimo") or (sys.stderr is not None and sys.stderr.isatty())


def _state(workspace: Workspace, name: str | None) -> tuple[float, str]:
    """A number, and the format that shows it. DuckDB cannot see how far a job has got."""
    job = running.progress(name) if name else None
    rows, share = job or (0, workspace.share_done())
    return (share, _BAR) if share is not None else (rows, _ROWS if rows else _CLOCK)


def _draw(workspace: Workspace, name: str | None, label: str, done: threading.Event) -> None:
    start = time.time()
    if done.wait(DELAY):
        return
    with tqdm(desc=label, total=1, leave=False, delay=DELAY, bar_format=_CLOCK) as bar:
        bar.start_t = start
        while True:
            bar.n, bar.bar_format = _state(workspace, name)
            bar.refresh()
            if done.wait(_INTERVAL):
                return


@contextmanager
def progress(workspace: Workspace, label: str, quiet: bool = False) -> Iterator[None]:
    """On a terminal or in a notebook, show a block's time, and how far its search or query is."""
    if quiet or not _is_watched():
        yield
        return
    done = threading.Event()
    arguments = (workspace, workspace.registered_name(), label, done)
    thread = threading.Thread(target=_draw, args=arguments, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
