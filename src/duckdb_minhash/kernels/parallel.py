"""Lend idle cores to a kernel call.

An engine often gives a whole table to one thread. Kernels release the GIL, so the calling thread
can share its tasks with others, as long as all threads at work stay within the engine's setting.

NumPy too releases the GIL, for any operation on over 500 numbers, and getting it back from a busy
thread takes far longer than such an operation. So a task should make few calls, and long ones.
"""

import contextlib
import copy
import functools
import math
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any

Task = Callable[[], object]

CORES = os.process_cpu_count() or 1

_AHEAD = 4  # tasks that may wait for each helper
_LINGER = 0.002  # seconds after which a thread that brought tasks is taken to have no more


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


class Backlog:
    """Tasks that idle threads work off while the threads that bring them go on.

    After an error or Ctrl-C in one, the rest are dropped, and `add` or `finish` raises it.
    """

    def __init__(self, threads: int) -> None:
        self._threads = min(threads, CORES)
        self._tasks: deque[Task] = deque()
        self._bringers: dict[int, float] = {}  # until when each counts as at work
        self._helpers: list[Future[None]] = []
        self._errors: list[BaseException] = []
        self._lock, self._cores = threading.Lock(), threading.Semaphore(self._threads)

    def _drain(self, leaving: int = 0) -> None:
        thread = threading.get_ident()
        nested = thread in _workers.busy
        _workers.busy.add(thread)
        try:
            while len(self._tasks) > leaving and not self._errors:
                try:
                    task = self._tasks.popleft()
                except IndexError:
                    return
                task()
        except BaseException as error:
            with self._lock:
                self._errors = self._errors or [error]
        finally:
            if not nested:
                _workers.busy.discard(thread)

    def _ask_for_help(self, wanted: int) -> int:
        """The number of helpers, which is at most `wanted`."""
        with self._lock:
            self._helpers = [future for future in self._helpers if not future.done()]
            more = min(wanted - len(self._helpers), available(self._threads) - 1, len(self._tasks))
            self._helpers += _workers.ask(self._drain, max(more, 0))
            return max(min(len(self._helpers), wanted), 0)

    def _check(self) -> None:
        """A raised error is not kept: its traceback would hold the tasks' data in a cycle."""
        if self._errors:
            self._tasks.clear()
            with self._lock:
                self._errors.append(copy.copy(self._errors[0]))
                raise self._errors.pop(0)

    def add(self, tasks: list[Task]) -> None:
        """Return once no more are waiting than will keep the helpers busy.

        Call it for every batch, even without tasks, since a thread that reads has a core too.
        """
        thread, now = threading.get_ident(), time.monotonic()
        self._bringers[thread] = math.inf
        self._tasks.extend(tasks)
        try:
            if tasks:
                reading = sum(until > now for until in self._bringers.copy().values())
                helpers = self._ask_for_help(self._threads - reading)
                with self._cores:  # an engine may have many more threads
                    self._drain(_AHEAD * helpers)
        finally:
            self._bringers[thread] = time.monotonic() + _LINGER
        self._check()

    def finish(self, tasks: Iterable[Task] = ()) -> None:
        """Return once all are done. No other thread may add meanwhile."""
        self._tasks.extend(tasks)
        self._ask_for_help(min(self._threads, len(self._tasks)) - 1)
        self._drain()
        self._check()
        for future in self._helpers:
            if not future.cancel():
                future.result()
        self._check()


def run[T, R](work: Callable[[T], R], tasks: Iterable[T], threads: int) -> list[R]:
    """[work(task) for task in tasks], on up to `threads` threads."""
    results: list[Any] = list(tasks)

    def replace(i: int) -> None:
        results[i] = work(results[i])

    Backlog(threads).finish(functools.partial(replace, i) for i in range(len(results)))
    return results
