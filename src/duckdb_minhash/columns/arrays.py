"""Arrow arrays of any layout as NumPy views of their buffers, and back.

Nothing here calls pa.array or pa.scalar, which import pandas and so add a second to a first query.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from ..kernels import ragged

_MAX_SMALL_OFFSET = 2**31 - 1


def plain(array: Any) -> pa.Array:
    """One chunk, without dictionary, run-end or extension wrapping."""
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if isinstance(array, pa.ExtensionArray):
        return plain(array.storage)
    if isinstance(array, pa.DictionaryArray):
        return _without_views(plain(array.dictionary)).take(array.indices)
    if isinstance(array, pa.RunEndEncodedArray):
        rows = np.arange(len(array)) + array.offset
        runs = np.searchsorted(array.run_ends.to_numpy(), rows, "right")
        return plain(array.values).take(from_numbers(runs))
    return _without_views(array)


def _without_views(array: pa.Array) -> pa.Array:
    if isinstance(array, pa.StringViewArray):
        return array.cast(pa.large_string())
    if isinstance(array, pa.BinaryViewArray):
        return array.cast(pa.large_binary())
    return array


def _view(buffer: pa.Buffer | None, dtype: Any, start: int, count: int) -> np.ndarray:
    if buffer is None or count == 0 or buffer.size == 0:
        return np.zeros(count, dtype)
    return np.frombuffer(buffer, dtype, count, start * np.dtype(dtype).itemsize)


def _bits(buffer: pa.Buffer | None, start: int, count: int) -> np.ndarray:
    packed = _view(buffer, np.uint8, 0, (start + count + 7) // 8)
    return np.unpackbits(packed, bitorder="little")[start : start + count].view(bool)


def valid(array: pa.Array) -> np.ndarray:
    """Which rows are not NULL."""
    if array.null_count in (0, len(array)):
        return np.full(len(array), array.null_count == 0)
    return _bits(array.buffers()[0], array.offset, len(array))


def numbers(array: pa.Array, dtype: Any) -> np.ndarray:
    """The values of a fixed-width array, read as `dtype`; anything at the NULLs."""
    if pa.types.is_boolean(array.type):
        return _bits(array.buffers()[1], array.offset, len(array)).astype(dtype)
    each = array.type.bit_width // 8 // np.dtype(dtype).itemsize
    values = _view(array.buffers()[1], dtype, array.offset * each, len(array) * each)
    return values if each == 1 else values.reshape(-1, each)


def strings(array: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of a string or binary array, and offsets from zero. A NULL is empty."""
    if not isinstance(array, pa.StringArray | pa.BinaryArray | pa.LargeStringArray):
        array = array.cast(pa.large_binary())
    small = isinstance(array, pa.StringArray | pa.BinaryArray)
    _, offset_buffer, data_buffer = array.buffers()
    raw = _view(offset_buffer, np.int32 if small else np.int64, array.offset, len(array) + 1)
    offsets = np.subtract(raw, raw[0], dtype=np.int64)
    data = _view(data_buffer, np.uint8, int(raw[0]), int(offsets[-1]))
    if array.null_count and np.diff(offsets)[~valid(array)].any():
        return ragged.pack(data, offsets[:-1], np.where(valid(array), offsets[1:], offsets[:-1]))
    return data, offsets


def items(array: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The items of any kind of list array, end to end, and offsets from zero. A NULL is empty."""
    if pa.types.is_null(array.type) or len(array) == 0:
        child = array.values.slice(0, 0) if hasattr(array, "values") else pa.nulls(0)
        return plain(child), np.zeros(len(array) + 1, np.int64)
    if isinstance(array, pa.FixedSizeListArray):
        starts = (np.arange(len(array)) + array.offset) * array.type.list_size
        ends = starts + array.type.list_size
    else:
        dtype = (
            np.int64 if isinstance(array, pa.LargeListArray | pa.LargeListViewArray) else np.int32
        )
        buffers = array.buffers()
        if isinstance(array, pa.ListViewArray | pa.LargeListViewArray):
            starts = _view(buffers[1], dtype, array.offset, len(array)).astype(np.int64)
            ends = starts + _view(buffers[2], dtype, array.offset, len(array))
        else:
            edges = _view(buffers[1], dtype, array.offset, len(array) + 1).astype(np.int64)
            starts, ends = edges[:-1], edges[1:]
    if array.null_count:
        ends = np.where(valid(array), ends, starts)
    offsets = ragged.offsets_of(ends - starts)
    shifts = (starts - offsets[:-1])[ends > starts]
    if (shifts == shifts[:1]).all():
        return plain(array.values.slice(shifts[0] if shifts.size else 0, offsets[-1])), offsets
    # Slices are joined, not taken: Arrow cannot take from every nested type.
    runs = [array.values[start:end] for start, end in zip(starts, ends, strict=True) if end > start]
    return plain(pa.concat_arrays(runs)), offsets


def field(array: pa.Array, key: int | str) -> pa.Array:
    """One field of a struct array. The struct's own NULLs are not applied to it."""
    return plain(array.field(key))


def is_constant(array: pa.Array) -> bool:
    """Whether all rows are equal."""
    return len(array) < 2 or array.slice(1).equals(array.slice(0, len(array) - 1))


def empty(count: int, dtype: Any) -> np.ndarray:
    """Room in Arrow's pool, which aligns it, and reuses memory without page faults."""
    return np.frombuffer(pa.allocate_buffer(count * np.dtype(dtype).itemsize), dtype)


def _buffer(values: np.ndarray) -> pa.Buffer:
    """In Arrow's own memory: a copy, unless `values` are all of an array from `empty`.

    A thread that lets go of Python's memory needs the GIL, and cannot get it if Python is exiting.
    """
    owner = values.base.base if isinstance(values.base, np.ndarray) else values.base
    if isinstance(owner, pa.Buffer) and owner.size == values.nbytes and values.flags.c_contiguous:
        return owner
    copy = pa.allocate_buffer(values.nbytes)
    np.frombuffer(copy, values.dtype)[:] = values.ravel()
    return copy


def _validity(present: np.ndarray | None) -> pa.Buffer | None:
    if present is None or present.all():
        return None
    return _buffer(np.packbits(present, bitorder="little"))


def from_numbers(values: np.ndarray, present: np.ndarray | None = None) -> pa.Array:
    buffers = [_validity(present), _buffer(values)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), values.size, buffers)


def from_flags(flags: np.ndarray) -> pa.Array:
    bits = _buffer(np.packbits(flags, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), flags.size, [None, bits])


def _offset_buffer(offsets: np.ndarray) -> tuple[pa.Buffer, bool]:
    large = offsets[-1] > _MAX_SMALL_OFFSET
    return _buffer(offsets.astype(np.int64 if large else np.int32)), large


def from_bytes(
    data: np.ndarray, offsets: np.ndarray, present: np.ndarray | None = None, text: bool = False
) -> pa.Array:
    buffer, large = _offset_buffer(offsets)
    kinds = (pa.string(), pa.large_string()) if text else (pa.binary(), pa.large_binary())
    buffers = [_validity(present), buffer, _buffer(data)]
    return pa.Array.from_buffers(kinds[int(large)], offsets.size - 1, buffers)


def from_items(child: pa.Array, offsets: np.ndarray, present: np.ndarray | None = None) -> pa.Array:
    buffer, large = _offset_buffer(offsets)
    kind = (pa.large_list if large else pa.list_)(child.type)
    buffers = [_validity(present), buffer]
    return pa.Array.from_buffers(kind, offsets.size - 1, buffers, children=[child])


def from_words(words: np.ndarray, offsets: np.ndarray, present: np.ndarray) -> pa.Array:
    """Lists of BIGINT with the bits of unsigned words."""
    return from_items(from_numbers(words.reshape(-1).view(np.int64)), offsets, present)


def from_fields(**fields: pa.Array | np.ndarray) -> pa.Array:
    columns = [from_numbers(x) if isinstance(x, np.ndarray) else x for x in fields.values()]
    return pa.StructArray.from_arrays(columns, list(fields))
