"""Normal forms: NFC without the invisible characters, and the folding of minhash_normalize.

Both take each character apart by a table, then order and compose each cluster: a character with
those that can attach to it. Arrow and Python have NFC too, but of whatever Unicode version they
were built with, and these results are stored.
"""

from typing import Any

import numpy as np

from ...errors import MinhashError
from ..jit import Bytes, BytesIn, Index, IndexIn, Ints, IntsIn, ShortsIn, Signed, U, helper, kernel
from ..lanes import BLOCK, copy_block, copy_folded, trailing_zeros
from ..ragged import flags
from . import unicode
from .unicode import ACCENT, SECOND, TAKES_ACCENTS, UNSTABLE
from .utf8 import between, blank_bytes, decode, encode, whole_block

_POINT = 0x1FFFFF
_LONGEST_FORM = 18  # code points that one can become
_MOST_BYTES = 1 << 31
_NO_ROOM, _LONG_CLUSTER = -1, -2


@helper
def _suspects(data: BytesIn, at: int, end: int) -> Any:
    """The first bytes of characters that may be unstable: not Latin, basic Cyrillic or most Han."""
    found = between(data, at, end, 0xC2, 0xC2) | between(data, at, end, 0xCC, 0xCF)
    return found | between(data, at, end, 0xD2, 0xE3) | between(data, at, end, 0xEA, 0xFF)


@kernel
def _first_suspect(data: BytesIn, end: int) -> int:
    at = 0
    while at < end and not _suspects(data, at, end):
        at += BLOCK
    return at


@kernel
def _find_unstable(
    data: BytesIn, offsets: IndexIn, traits: BytesIn, orders: BytesIn, unstable: Bytes
) -> bool:
    """Mark the rows that may need cleaning. Whether there are any."""
    row, last_order, last_end, end, found = 0, 0, 0, offsets[-1], False
    for i in range(unstable.size):
        unstable[U(i)] = 0
    for at in range(0, end, BLOCK):
        leads = _suspects(data, at, end)
        while leads:
            start = at + trailing_zeros(leads)
            leads &= leads - U(1)
            point, following = decode(data, start, end)
            order = Signed(orders[U(point)])
            if traits[U(point)] & UNSTABLE or (0 < order < last_order and start == last_end):
                while offsets[row + 1] <= start:
                    row += 1
                unstable[row] = found = True
            last_order, last_end = order, following
    return found


@helper
def _composed(first: int, second: int, compositions: IndexIn) -> int:
    """0 if the two do not compose."""
    if 0x1100 <= first < 0x1113 and 0x1161 <= second < 0x1176:
        return 0xAC00 + ((first - 0x1100) * 21 + second - 0x1161) * 28
    if 0xAC00 <= first < 0xD7A4 and 0x11A8 <= second < 0x11C3 and (first - 0xAC00) % 28 == 0:
        return first + second - 0x11A7
    key, low, high = first << 21 | second, 0, compositions.size - 1
    while low < high:
        middle = (low + high) >> 1
        if compositions[middle] >> 21 < key:
            low = middle + 1
        else:
            high = middle
    return compositions[low] & _POINT if compositions[low] >> 21 == key else 0


@helper
def _order_marks(cluster: Ints, start: int, end: int) -> None:
    """A stable sort by one pass for each combining class, so that no run of marks is quadratic."""
    spare = to = cluster.size // 2
    order = 0
    while to < spare + end - start:
        following = 256
        for i in range(start, end):
            own = cluster[i] >> 21
            cluster[to] = cluster[i]
            to += own == order
            following = min(following, own) if own > order else following
        order = following
    for i in range(end - start):
        cluster[start + i] = cluster[spare + i]


@helper
def _compose(cluster: Ints, count: int, compositions: IndexIn) -> int:
    """Order and compose a cluster in place. Its items are a combining class, then a code point."""
    start = 0
    for i in range(count + 1):
        if i == count or cluster[i] <= _POINT:
            if i - start > 1:
                _order_marks(cluster, start, i)
            start = i + 1
    n, base = 0, -1
    for i in range(count):
        item, whole = Signed(cluster[i]), 0
        if base >= 0 and (base == n - 1 or cluster[n - 1] >> 21 < item >> 21):
            whole = _composed(Signed(cluster[base]), item & _POINT, compositions)
        if whole:
            cluster[base] = whole
        else:
            base = n if item <= _POINT else base
            cluster[n] = item
            n += 1
    return n


@helper
def _write(
    cluster: Ints, count: int, compositions: IndexIn, fold: bool, out: Bytes, first: int, to: int
) -> int:
    for i in range(_compose(cluster, count, compositions) if count > 1 else count):
        if not (fold and cluster[i] == 32 and (to == first or out[U(to - 1)] == 32)):
            to = encode(cluster[i] & _POINT, out, to)
    return to


@kernel
def _rewrite(
    data: BytesIn,
    offsets: IndexIn,
    unstable: BytesIn,
    fold: bool,
    traits: BytesIn,
    orders: BytesIn,
    compositions: IndexIn,
    index: ShortsIn,
    bounds: IndexIn,
    points: IntsIn,
    cluster: Ints,
    out: Bytes,
    ends: Index,
) -> int:
    to = 0
    for row in range(offsets.size - 1):
        at, end, first = offsets[row], offsets[row + 1], to
        count, takes_accents = 0, False
        while at < end:
            if to + 4 * (count + _LONGEST_FORM) + BLOCK > out.size:
                return _NO_ROOM
            if count + _LONGEST_FORM >= cluster.size // 2:
                return _LONG_CLUSTER
            if not unstable[row]:  # copied to its end: a block may stop inside a character
                step = min(BLOCK, end - at) if at + BLOCK <= data.size else 1
                if step > 1:
                    copy_block(out, to, data, at)
                out[U(to)] = data[U(at)]
                to, at = to + step, at + step
                continue
            # A stretch of ASCII goes at once, but for its last character, which may get an accent.
            if at + BLOCK <= data.size and at + 1 < end and data[U(at)] | data[U(at + 1)] < 128:
                to, count = _write(cluster, count, compositions, fold, out, first, to), 0
                plain = trailing_zeros(between(data, at, end, 128, 255) >> U(1) | U(1) << U(63))
                skipped = 0
                if fold:
                    blank = blank_bytes(data, at, end)
                    extra = blank & (blank << U(1) | U(to == first or out[U(to - 1)] == 32))
                    if trailing_zeros(extra) < plain:
                        plain = trailing_zeros(extra)
                        skipped = trailing_zeros(~(extra >> U(plain)))
                    copy_folded(out, to, data, at)
                else:
                    copy_block(out, to, data, at)
                to, at, takes_accents = to + min(plain, end - at), at + plain + skipped, False
                continue
            point, at = decode(data, at, end)
            entry = index[U(point)]
            for i in range(bounds[entry], bounds[entry + 1] + (entry == 0)):
                part = Signed(points[U(i)]) if entry else point
                own, order = traits[U(part)], Signed(orders[U(part)])
                if fold and takes_accents and own & ACCENT:
                    continue
                if order == 0:
                    takes_accents = own & TAKES_ACCENTS != 0
                    if not own & SECOND:
                        to, count = _write(cluster, count, compositions, fold, out, first, to), 0
                cluster[U(count)] = order << 21 | part
                count += 1
        to = _write(cluster, count, compositions, fold, out, first, to)
        to -= fold and to > first and out[U(to - 1)] == 32
        ends[row] = to
    return to


def _rewritten(
    data: np.ndarray, offsets: np.ndarray, unstable: np.ndarray, fold: bool
) -> tuple[np.ndarray, np.ndarray]:
    tables = (unicode.traits(), unicode.orders(), unicode.compositions(), *unicode.form(fold))
    room, longest, new = data.size + 1024, 256, np.zeros(offsets.size, np.int64)
    while True:
        out, cluster = np.empty(room, np.uint8), np.empty(longest, np.int32)
        size = _rewrite(data, offsets, unstable, fold, *tables, cluster, out, new[1:])
        if size >= 0:
            return out[:size], new
        if size == _LONG_CLUSTER:
            longest *= 16
        elif room == _MOST_BYTES:
            raise MinhashError(f"a text's normal form can hold up to {room} bytes, got more")
        else:
            room = min(2 * room, _MOST_BYTES)


def cleaned(data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows in NFC, without the invisible characters. Most text is given back as it is."""
    padded, size = whole_block(data), offsets.item(-1)
    if _first_suspect(padded, size) >= size:
        return data, offsets
    unstable = np.empty(offsets.size - 1, np.uint8)
    found = _find_unstable(padded, offsets, unicode.traits(), unicode.orders(), unstable)
    return _rewritten(padded, offsets, unstable, False) if found else (data, offsets)


def folded(data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows as minhash_normalize gives them."""
    return _rewritten(
        whole_block(data), offsets, flags(True, offsets.size - 1).view(np.uint8), True
    )
