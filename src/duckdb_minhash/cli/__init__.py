"""The duckdb-minhash command."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from .parser import parse
lazy from .commands import run  # so that --help does not wait for DuckDB and Numba


class _Stopped(KeyboardInterrupt):
    """A signal other than Ctrl-C's, whose number is the argument."""


def _stop(number: int, _: Any) -> None:
    raise _Stopped(number)


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Let SIGTERM and SIGHUP remove partial and spilled files. One that nohup ignores stays so."""
    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP")):
                if number and signal.getsignal(number) == signal.SIG_DFL:
                    handlers.callback(signal.signal, number, signal.signal(number, _stop))
        yield


def main(argv: list[str] | None = None) -> int:
    """Run the command. The status is 0, 1 after an error, 2 after a usage error, 128 + a signal."""
    arguments = parse(argv)
    try:
        with _stopping_cleanly():
            return run(arguments)
    except KeyboardInterrupt as stop:
        return 128 + (stop.args[0] if isinstance(stop, _Stopped) else signal.SIGINT)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
