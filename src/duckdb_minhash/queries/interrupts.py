"""Passing Ctrl-C on to a connection. Left alone, DuckDB waits for its workers to finish."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextmanager
def passing_signals(interrupt: Callable[[], None]) -> Iterator[None]:
    """Once a signal's handler raises, call `interrupt` until the block ends with that exception.

    One call is not enough: DuckDB swallows an exception in some of the Python code that it runs,
    rewords it in the rest, and forgets an interrupt when its next query starts.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    raised: list[BaseException] = []
    ended = threading.Event()

    def insist() -> None:
        while not ended.wait(0.01):
            interrupt()

    insisting = threading.Thread(target=insist, daemon=True)

    def passing(previous: Any) -> Callable[..., None]:
        def handle(*given: Any) -> None:
            try:
                previous(*given)
            except BaseException as error:
                raised.append(error)
                if len(raised) == 1:
                    interrupt()
                    insisting.start()
                raise

        return handle

    try:
        with ExitStack() as handlers:
            for number in _SIGNALS:
                if callable(previous := signal.getsignal(number)):
                    handlers.callback(signal.signal, number, previous)
                    signal.signal(number, passing(previous))
            yield
    finally:
        ended.set()
        if insisting.is_alive():
            insisting.join()
        if raised:
            raise raised[0] from None
