"""Sets of 64-bit element hashes: making them, and intersecting them.

Nothing is sorted. Hashes are uniform already, so their low bits address an open table, whose
entries are positions in the array of elements. An entry that points outside the current set
counts as free, so the table is never cleared.
"""

from typing import Any, NamedTuple

import numpy as np

from .jit import Halves, Index, IndexIn, Signed, U, Words, WordsIn, helper, kernel
from .ragged import offsets_of

_FREE = 0xFFFFFFFF
_NOT_WANTED = np.empty(0, np.int64)


class Sets(NamedTuple):
    """Set i is elements[starts[i] : ends[i]], which can hold repeats until `distinct`."""

    elements: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return self.ends - self.starts

    def take(self, rows: Any) -> Sets:
        return Sets(self.elements, self.starts[rows], self.ends[rows])


@helper
def copy_set(source: WordsIn, target: Words) -> None:
    for i in range(source.size):
        target[U(i)] = source[U(i)]


@kernel
def copy_sets(
    elements: WordsIn, starts: IndexIn, ends: IndexIn, places: IndexIn, out: Words
) -> None:
    """Lay the sets end to end in `out`, where they begin at `places`."""
    first = 0
    for row in range(starts.size):
        if row + 1 == starts.size or starts[row + 1] != ends[row]:
            copy_set(elements[starts[first] : ends[row]], out[places[first] :])
            first = row + 1


def packed(sets: Sets) -> Sets:
    """A copy, with the sets end to end."""
    offsets = offsets_of(sets.sizes)
    elements = np.empty(offsets[-1], np.uint64)
    copy_sets(*sets, offsets, elements)
    return divided(elements, offsets)


def divided(elements: np.ndarray, offsets: np.ndarray) -> Sets:
    return Sets(elements, offsets[:-1], offsets[1:])


def _slots(largest: int) -> int:
    """For sets of up to `largest` elements: sparse while it fits a cache, then half full."""
    slots = 2
    while slots < max(min(16 * largest, 1 << 16), 2 * largest):
        slots *= 2
    return slots


slots = helper(_slots)


def new_table(largest: int) -> np.ndarray:
    return np.full(_slots(largest), _FREE, np.uint32)


def table_room(elements: int) -> np.ndarray:
    """For a kernel to make its table in, by `clear`. The rest is never touched."""
    return np.empty(_slots(elements), np.uint32)


@helper
def clear(room: Halves, starts: IndexIn, ends: IndexIn) -> int:
    """Make the start of `room` a table for these sets, and return its size."""
    largest = 0
    for row in range(starts.size):
        largest = max(largest, ends[U(row)] - starts[U(row)])
    size = slots(largest)
    for slot in range(size):
        room[U(slot)] = _FREE
    return size


@helper
def table_mask(table: Halves, size: int) -> Any:
    """Small sets use only the start of the table, which stays in the first-level cache."""
    return U(min(table.size, 8192 if size <= 1024 else table.size) - 1)


@helper
def find(table: Halves, mask: Any, elements: Any, start: int, end: int, h: Any) -> tuple[Any, bool]:
    """The slot where `h` is or would go, and whether it is in elements[start:end]."""
    slot = h & mask
    while True:
        position = U(table[slot])
        # Free or found is a toss-up, so both take one branch. The mask is made by arithmetic,
        # because LLVM would turn a comparison back into a branch.
        offset = Signed(position) - start
        used = U((~offset & (offset - (end - start))) >> 63)
        if (elements[U(start) + (U(offset) & used)] ^ h) & used == 0:
            return slot, used != 0
        slot = (slot + U(1)) & mask


@helper
def fill(table: Halves, mask: Any, elements: WordsIn, start: int, end: int) -> None:
    """Enter a set in the table."""
    for i in range(start, end):
        slot, _ = find(table, mask, elements, start, end, elements[U(i)])
        table[slot] = i


@helper
def count_shared(
    table: Halves, mask: Any, elements: WordsIn, start: int, end: int, other: WordsIn
) -> int:
    """How many of `other` are in the set that was last entered."""
    shared = 0
    for i in range(other.size):
        shared += find(table, mask, elements, start, end, other[U(i)])[1]
    return shared


@kernel
def _drop_repeats(
    hashes: WordsIn,
    starts: IndexIn,
    ends: IndexIn,
    room: Halves,
    elements: Words,
    firsts: Index,
    places: Index,
) -> None:
    n, table = 0, room[: clear(room, starts, ends)]
    for row in range(starts.size):
        firsts[row] = n
        mask = table_mask(table, ends[row] - starts[row])
        for i in range(starts[row], ends[row]):
            slot, repeated = find(table, mask, hashes, starts[row], i, hashes[U(i)])
            table[slot], elements[U(n)] = i, hashes[U(i)]
            if places.size:
                places[n] = i
            n += not repeated
    firsts[-1] = n


def distinct(rows: Sets, places: np.ndarray = _NOT_WANTED) -> Sets:
    """Rows without their repeats, end to end. `places` receives where each element was."""
    elements, firsts = (
        np.empty(rows.elements.size, np.uint64),
        np.empty(rows.starts.size + 1, np.int64),
    )
    _drop_repeats(*rows, table_room(rows.elements.size), elements, firsts, places)
    return divided(elements[: firsts[-1]], firsts)


@kernel
def _overlaps(
    a: WordsIn,
    a_starts: IndexIn,
    a_ends: IndexIn,
    b: WordsIn,
    b_starts: IndexIn,
    b_ends: IndexIn,
    table: Halves,
    out: Index,
) -> None:
    for row in range(out.size):
        start, end = a_starts[row], a_ends[row]
        out[row] = 0
        if end > start:
            mask = table_mask(table, end - start)
            if row == 0 or start != a_starts[row - 1] or end != a_ends[row - 1]:
                fill(table, mask, a, start, end)
            out[row] = count_shared(table, mask, a, start, end, b[b_starts[row] : b_ends[row]])


def overlaps(a: Sets, b: Sets) -> np.ndarray:
    """The size of each row's intersection. It is fastest when `a` repeats one set."""
    out = np.empty(a.starts.size, np.int64)
    _overlaps(*a, *b, new_table(int(a.sizes.max(initial=0))), out)
    return out


@kernel
def _number(values: WordsIn, table: Halves, numbers: Index, firsts: Index) -> int:
    count = 0
    for i in range(values.size):
        slot, seen = find(table, U(table.size - 1), values, 0, i, values[i])
        if seen:
            numbers[i] = numbers[table[slot]]
        else:
            table[slot], numbers[i], firsts[count] = i, count, i
            count += 1
    return count


def number(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct hashes as they appear: each one's number, each number's first place."""
    numbers, firsts = np.empty(hashes.size, np.int64), np.empty(hashes.size, np.int64)
    return numbers, firsts[: _number(hashes, new_table(hashes.size), numbers, firsts)]
