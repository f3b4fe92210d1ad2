"""Lend idle cores to a kernel call.

An engine often gives a whole table to one thread. Kernels release the GIL, so the calling thread
can share its tasks with others, as long as all threads at work stay within the engine's setting.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

CORES = os.cpu_count() or 1


class _Workers:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.pool = ThreadPoolExecutor(CORES, "duckdb-minhash")
        self.busy: set[int] = set()  # changed by single calls, which the GIL makes atomic


_workers = _Workers()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_workers.reset)


def available(threads: int) -> int:
    """How many threads, the caller included, could work for it now."""
    others = len(_workers.busy) - (threading.get_ident() in _workers.busy)
    return max(1, min(threads, CORES) - others)


def run(work: Callable[[T], R], tasks: Iterable[T], threads: int) -> list[R]:
    """[work(task) for task in tasks], on up to `threads` threads."""
    queue = deque(enumerate(tasks))
    count = len(queue)
    results: dict[int, R] = {}

    def drain() -> None:
        _workers.busy.add(threading.get_ident())
        try:
            while True:
                try:
                    index, task = queue.popleft()
                except IndexError:
                    return
                results[index] = work(task)
        finally:
            queue.clear()  # after an error or Ctrl-C, the others stop too
            _workers.busy.discard(threading.get_ident())

    helpers = [_workers.pool.submit(drain) for _ in range(min(count, available(threads)) - 1)]
    drain()
    for future in helpers:
        if not future.cancel():
            future.result()
    return [results[index] for index in range(count)]
