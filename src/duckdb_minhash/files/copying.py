"""Writing the rows that stay as the bytes that they were: to one file, or a file for each input."""

import shutil
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..atomic import settle
from ..columns import arrays
from . import headers, json_records, parquet_copy
from .reading import Files, compression_of, family
from .records import from_texts, staying
from .staging import StagedFiles
from .storing import read_records
from .streams import Encoding, encoding_of, writing


def can_copy(files: Files, format: str) -> bool:
    """Whether one file of this format can hold the input's own bytes."""
    if family(format) != family(files.format):
        return False
    if files.is_delimited:
        named = (headers.read_header(files, path) for path in files.paths)
        return len({(h.fields, h.delimiter) for h in named if h.fields}) == 1
    return format != "parquet" or (len(files.paths) == 1 and Path(files.paths[0]).is_file())


def _own(table: StagedFiles, dropped: np.ndarray, file: int) -> np.ndarray:
    """The dropped rows of one file, counted from its start."""
    bounds = table.starts[file : file + 2]
    return dropped[slice(*np.searchsorted(dropped, bounds))] - bounds[0]


def _kept(
    files: Files, path: str, dropped: np.ndarray, header: bool, others: bool
) -> Iterator[pa.Array]:
    """The records of the rows that stay; also the `header`, and `others` such as blank lines."""
    start = 0
    for found in read_records(files, path):
        count = int(found.is_row.sum())
        stays = np.full(len(found.raw), header if found.is_header else others)
        stays[found.is_row] = staying(dropped, start, count)
        start += count
        if stays.any():
            yield found.raw if stays.all() else found.raw.filter(arrays.from_flags(stays))


def _bytes(raw: pa.Array) -> memoryview:
    return arrays.strings(raw)[0].data


def _write_lines(write: Callable[[Any], object], parts: Iterator[pa.Array]) -> Iterator[None]:
    """A file's last line gets a line end only if another file's lines follow it."""
    missing = b""
    for raw in parts:
        data = _bytes(raw)
        write(missing)
        write(data)
        usual = b"\r\n" if raw[0].as_py().endswith(b"\r\n") else b"\n"
        missing = b"" if data[-1] in b"\r\n" else usual
        yield


def _ending_in(end: bytes, raw: pa.Array) -> pa.Array:
    """The records with `end` in place of the line ends that they have."""
    bare = pc.ascii_rtrim(raw.view(pa.string()), "\r\n").view(pa.binary())
    ends = from_texts([b"", end])
    return pc.binary_join_element_wise(bare, ends[0], ends[1])


def _write_array(write: Callable[[Any], object], parts: Iterator[pa.Array]) -> Iterator[None]:
    before = b"[\n"
    for raw in parts:
        write(before)
        write(_bytes(_ending_in(b",\n", raw))[:-2])
        before = b",\n"
        yield
    write(b"[]\n" if before == b"[\n" else b"\n]\n")


def _one_a_line(raw: pa.Array) -> pa.Array:
    """JSON has no line end inside a string, so an indented object can be put on one line."""
    return _ending_in(b"\n", pc.replace_substring_regex(raw, r"[\r\n]\s*", ""))


def copy_to_file(
    table: StagedFiles, dropped: np.ndarray, target: Path, name: str | None, format: str
) -> None:
    """Write the header and the rows not at the sorted positions `dropped`.

    A file with a `name` gets the first input's encoding. What has none is meant for a pipe, and is
    UTF-8; CSV then has line feeds.
    """
    files = table.files
    if format == "parquet":
        _finish(parquet_copy.copy(files.paths[0], dropped, target))
        return
    is_named = [files.is_delimited and headers.read_header(files, p).fields for p in files.paths]
    first = next((i for i, own in enumerate(np.diff(table.starts)) if own or is_named[i]), 0)
    is_array = format == "json" and (
        files.format == "jsonl" or json_records.layout_of(files, files.paths[first]) != "lines"
    )

    def parts() -> Iterator[pa.Array]:
        for file, path in enumerate(files.paths):
            kept = _kept(files, path, _own(table, dropped, file), file == first, others=False)
            if files.is_json and not is_array and json_records.layout_of(files, path) != "lines":
                kept = map(_one_a_line, kept)
            elif files.is_delimited and name is None:
                kept = (_ending_in(b"\n", raw) for raw in kept)
            yield from kept

    encoding = encoding_of(files, files.paths[first]) if name else Encoding()
    with writing(target, compression_of(name or ""), encoding) as write:
        _finish((_write_array if is_array else _write_lines)(write, parts()))


def _mirror(files: Files, path: str, dropped: np.ndarray, target: Path) -> Iterator[None]:
    if files.format == "files" and dropped.size:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if not dropped.size and files.size(path) == Path(path).stat().st_size:
        shutil.copyfile(path, target)
    elif files.format == "parquet":
        yield from parquet_copy.copy(path, dropped, target)
    else:
        kept = _kept(files, path, dropped, header=True, others=True)
        layout = json_records.layout_of(files, path) if files.is_json else "lines"
        if layout == "objects":
            kept = (_ending_in(b"\n", raw) for raw in kept)
        with writing(target, compression_of(path), encoding_of(files, path)) as write:
            yield from (_write_array if layout == "array" else _write_lines)(write, kept)
    files.shares_read[path] = 1
    settle(target)
    shutil.copymode(path, target)


def _finish(steps: Iterator[None], stop: threading.Event | None = None) -> None:
    for _ in steps:
        if stop and stop.is_set():
            return


def copy_to_folder(
    table: StagedFiles, dropped: np.ndarray, targets: list[Path], threads: int
) -> None:
    """Write each input to its target, with all that it holds but the rows `dropped`."""
    files, stop = table.files, threading.Event()

    def work(file: int) -> None:
        _finish(_mirror(files, files.paths[file], _own(table, dropped, file), targets[file]), stop)

    with ThreadPoolExecutor(threads) as pool:
        try:
            list(pool.map(work, range(len(targets))))
        finally:
            stop.set()  # after an error or Ctrl-C, no thread may write on
