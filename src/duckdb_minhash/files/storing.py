"""Reading text files into a table: several at a time, and only a few blocks of each in memory."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing

import numpy as np
import pyarrow as pa

from ..columns import arrays
from ..errors import MinhashError
from ..kernels import parallel
from ..queries.workspace import Workspace
from . import delimited, headers, json_fields, json_records, records
from .reading import Files, bad_row
from .records import Records, from_texts

_WAVE = 32 << 20  # bytes that are read before DuckDB takes them over

FIXED_COLUMNS = {"lines": ["line"], "files": ["path", "text"]}


def read_records(files: Files, path: str) -> Iterator[Records]:
    if files.is_delimited:
        return delimited.records(files, path, headers.read_header(files, path))
    if files.is_json:
        return json_records.records(files, path)
    return (records.whole_file if files.format == "files" else records.plain_lines)(files, path)


def _batch(found: Records, file: int, start: int, order: dict[int, int]) -> pa.RecordBatch:
    """The rows among the records. `order` says which of their values each column v<i> holds."""
    count, faults = len(found.raw), sorted(found.faults)
    is_bad = np.zeros(count, bool)
    is_bad[faults] = True
    reasons = from_texts(found.faults[i].encode() for i in faults).cast(pa.string())
    columns = {
        "file": arrays.from_numbers(np.full(count, file, np.int32)),
        "number": arrays.from_numbers(start + np.cumsum(found.is_row) - 1),
        "line": arrays.from_numbers(found.lines),
        "fault": reasons.take(arrays.from_numbers(np.cumsum(is_bad) - 1, is_bad)),
        **{f"v{i}": found.values[own] for i, own in order.items()},
    }
    batch = pa.RecordBatch.from_arrays(list(columns.values()), list(columns))
    return batch if found.is_row.all() else batch.filter(arrays.from_flags(found.is_row))


class Reader:
    """Gives the rows as file, number (in the file), line, fault, and v<i> for each column i."""

    def __init__(self, workspace: Workspace, files: Files, orders: list[dict[int, int]]) -> None:
        self._workspace, self._files, self._orders = workspace, files, orders
        self.counts = np.zeros(len(files.paths), np.int64)

    def _lane(self, waiting: Iterator[tuple[int, str]]) -> Iterator[pa.RecordBatch]:
        for file, path in waiting:
            for found in read_records(self._files, path):
                if found.is_row.any():
                    batch = _batch(found, file, self.counts[file], self._orders[file])
                    self.counts[file] += len(batch)
                    yield batch

    def _empty(self) -> pa.Table:
        numbers = {"file": pa.int32(), "number": pa.int64(), "line": pa.int64()}
        texts = dict.fromkeys(
            ["fault", *(f"v{i}" for i in max(self._orders, key=len))], pa.string()
        )
        return pa.Table.from_batches([], pa.schema(numbers | texts))

    def waves(self, threads: int) -> Generator[str]:
        """The names of views, each of which lasts until the next. There is at least one."""
        waiting, size = enumerate(self._files.paths), _WAVE // 32  # the first may be all it takes
        lanes = [self._lane(waiting) for _ in self._files.paths[: min(threads, parallel.CORES)]]

        def advance(lane: Iterator[pa.RecordBatch]) -> tuple[list[pa.RecordBatch], bool]:
            taken, room = [], size // len(lanes)
            for batch in lane:
                taken.append(batch)
                if (room := room - batch.nbytes - 4096) <= 0:  # a batch of one short row counts too
                    return taken, True
            return taken, False

        while lanes:
            taken, size = parallel.run(advance, lanes, threads), _WAVE
            lanes = [lane for lane, (_, has_more) in zip(lanes, taken, strict=True) if has_more]
            batches = [batch for own, _ in taken for batch in own]
            with Workspace(self._workspace._host) as scope:  # which lets go of the wave
                yield scope.add_arrow(pa.Table.from_batches(batches) if batches else self._empty())

    def store(self, select: Callable[[str], str]) -> str:
        """A table of `select(wave)` for all waves. It has the columns file, line and fault."""
        table, (threads,) = None, self._workspace.row("SELECT current_setting('threads')")
        with closing(self.waves(threads)) as waves:
            for wave in waves:
                table = table or self._workspace.create("TABLE", f"{select(wave)} LIMIT 0")
                self._workspace.sql(f"INSERT INTO {table} {select(wave)}")
                if not self._files.keep_bad_rows and (error := self._first_fault(table)):
                    raise error
        return str(table)

    def _first_fault(self, table: str) -> MinhashError | None:
        files = self._files
        found = self._workspace.sql(
            f"SELECT file, line, fault, {'is_unparsed' if files.is_json else 'false'} "
            f"FROM {table} WHERE fault IS NOT NULL ORDER BY file ASC, line ASC LIMIT 1"
        )
        for file, line, fault, is_unparsed in found.fetchall():
            options = headers.OPTIONS if files.is_delimited else "--encoding and --keep-bad-rows"
            if is_unparsed:
                return bad_row(files.paths[file], line, json_fields.why_unparsed(fault))
            return bad_row(files.paths[file], line, fault, options)
        return None


def json_names(
    workspace: Workspace, files: Files, enough: Callable[[list[str]], bool]
) -> list[str]:
    """The fields in the order in which they appear, as far as it takes to find `enough`."""
    names: dict[str, None] = {}
    with closing(Reader(workspace, files, [{0: 0}] * len(files.paths)).waves(1)) as waves:
        for wave in waves:
            names |= dict.fromkeys(json_fields.keys(workspace, wave))
            if enough(list(names)):
                break
    return list(names)
