"""Lend idle cores to a kernel call.

An engine often gives a whole table to one thread. Kernels release the GIL, so the calling thread
can share its tasks with others, as long as all threads at work stay within the engine's setting.
"""

import contextlib
import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Workers:
    """Not a ThreadPoolExecutor, which refuses work once the main thread has ended."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.busy: set[int] = set()  # changed by single calls, which the GIL makes atomic
        self._requests: queue.SimpleQueue[tuple[Future[None], Any]] = queue.SimpleQueue()
        self._count = 0

    def _serve(self) -> None:
        while True:
            future, work = self._requests.get()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except BaseException as error:
                    future.set_exception(error)
            del future, work  # or the last task's arrays would stay

    def ask(self, work: Callable[[], None], count: int) -> list[Future[None]]:
        with contextlib.suppress(RuntimeError):  # without new threads, the caller does it all
            while self._count < min(count + len(self.busy), CORES - 1) and count:
                threading.Thread(target=self._serve, name="duckdb-minhash", daemon=True).start()
                self._count += 1
        futures: list[Future[None]] = [Future() for _ in range(min(count, self._count))]
        for future in futures:
            self._requests.put((future, work))
        return futures


_workers = _Workers()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_workers.reset)


def available(threads: int) -> int:
    """How many threads, the caller included, could work for it now."""
    others = len(_workers.busy) - (threading.get_ident() in _workers.busy)
    return max(1, min(threads, CORES) - others)


def run(work: Callable[[T], R], tasks: Iterable[T], threads: int) -> list[R]:
    """[work(task) for task in tasks], on up to `threads` threads."""
    waiting = deque(enumerate(tasks))
    count = len(waiting)
    results: dict[int, R] = {}

    def drain() -> None:
        thread = threading.get_ident()
        nested = thread in _workers.busy
        _workers.busy.add(thread)
        try:
            while True:
                try:
                    index, task = waiting.popleft()
                except IndexError:
                    return
                results[index] = work(task)
        finally:
            waiting.clear()  # after an error or Ctrl-C, the others stop too
            if not nested:
                _workers.busy.discard(thread)

    helpers = _workers.ask(drain, max(min(count, available(threads)) - 1, 0))
    drain()
    for future in helpers:
        if not future.cancel():
            future.result()
    return [results.pop(index) for index in range(count)]
