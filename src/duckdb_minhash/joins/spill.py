"""Arrays that stay in memory while a budget lasts, and then go to a temporary file."""

import math
import mmap
import tempfile
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..columns import arrays

Stored = Callable[[], np.ndarray]

_SLAB = 16 << 20  # bytes. NumPy asks for huge pages for a large array, which spares page faults


class Spill:
    """The file has no name, so it goes with the last Stored array, or with the process.

    Without a `folder`, everything stays in memory.
    """

    def __init__(self, budget: int, folder: Path | None) -> None:
        self.held, self.written = 0, 0  # in bytes
        self._budget, self._folder = budget, folder
        self._file: IO[bytes] | None = None
        self._slab = np.empty(0, np.uint8)
        self._lock = threading.Lock()

    def make(self, shape: tuple[int, ...], kind: Any, fill: Callable[[np.ndarray], Any]) -> Stored:
        """A function that gives what `fill` writes, to read. From the file it is mapped."""
        room = self._room(math.prod(shape) * np.dtype(kind).itemsize)
        array = np.empty(shape, kind) if room is None else room.view(kind).reshape(shape)
        fill(array)
        if room is None:
            with self._lock:
                return self._write(array)
        return lambda: array

    def keep(self, array: np.ndarray, kind: Any = None) -> Stored:
        return self.make(array.shape, kind or array.dtype, lambda copy: np.copyto(copy, array))

    def _room(self, size: int) -> np.ndarray | None:
        with self._lock:
            if self._folder is not None and size and self.held + size > self._budget:
                return None
            if size > self._slab.size:
                self._slab = arrays.empty(max(size, min(4 * self.held, _SLAB)), np.uint8)
            room, self._slab = self._slab[:size], self._slab[size + -size % 64 :]
            self.held += size
            return room

    def _write(self, array: np.ndarray) -> Stored:
        if self._file is None:
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        start, size, shape, kind = self.written, array.nbytes, array.shape, array.dtype
        self.written += size + -size % mmap.ALLOCATIONGRANULARITY
        self._file.seek(start)
        self._file.write(array.data)
        self._file.flush()
        return lambda: np.frombuffer(self._mapped(start, size), kind).reshape(shape)

    def _mapped(self, start: int, size: int) -> mmap.mmap:
        assert self._file is not None
        return mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ, offset=start)
