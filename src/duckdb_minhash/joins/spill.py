"""Arrays that stay in memory while a budget lasts, and then go to temporary files."""

import math
import mmap
import tempfile
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..columns import arrays

Stored = Callable[[], np.ndarray]

_SLAB = 16 << 20  # bytes


class _File:
    """It has no name, so it goes with the last Stored array, or with the process."""

    def __init__(self, folder: Path | None) -> None:
        self._file, self._end = tempfile.TemporaryFile(dir=folder), 0  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, array: np.ndarray) -> Stored:
        start, size, shape, kind = self._end, array.nbytes, array.shape, array.dtype
        self._end += size + -size % mmap.ALLOCATIONGRANULARITY
        self._file.seek(start)
        self._file.write(array.data)
        self._file.flush()
        return lambda: np.frombuffer(self._mapped(start, size), kind).reshape(shape)

    def _mapped(self, start: int, size: int) -> mmap.mmap:
        return mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ, offset=start)


class Spill:
    """Without a `folder`, everything stays in memory."""

    def __init__(self, budget: int, folder: Path | None) -> None:
        self.held = 0  # bytes in memory
        self._budget, self._folder = budget, folder
        self._idle: list[_File] = []  # writes to one file would take turns
        self._slab = np.empty(0, np.uint8)
        self._lock = threading.Lock()

    def make(self, shape: tuple[int, ...], kind: Any, fill: Callable[[np.ndarray], Any]) -> Stored:
        """A function that gives what `fill` writes, to read. From the file it is mapped."""
        room = self._room(math.prod(shape) * np.dtype(kind).itemsize)
        array = np.empty(shape, kind) if room is None else room.view(kind).reshape(shape)
        fill(array)
        return self._write(array) if room is None else lambda: array

    def keep(self, array: np.ndarray, kind: Any = None) -> Stored:
        """The same for an array that exists, as the type `kind` if one is given."""
        array = np.ascontiguousarray(array, kind)
        if (room := self._room(array.nbytes)) is None:
            return self._write(array)
        copy = room.view(array.dtype).reshape(array.shape)
        copy[:] = array
        return lambda: copy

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
        try:
            file = self._idle.pop()
        except IndexError:
            file = _File(self._folder)
        stored = file.append(array)
        self._idle.append(file)
        return stored
