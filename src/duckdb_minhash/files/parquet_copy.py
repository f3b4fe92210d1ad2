"""A Parquet file without some rows, and with the schema, metadata and compression that it had."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..columns import arrays
from ..queries.quoting import literal
from .parquet import reader
from .records import staying


def _codec(footer: Any) -> str:
    return footer.row_group(0).column(0).compression if footer.num_row_groups else "SNAPPY"


def _rows_in_a_group(footer: Any) -> int:
    """As many as in the file's largest, within about 64 MB."""
    groups = map(footer.row_group, range(footer.num_row_groups))
    return max([1, *(group.num_rows // (1 + (group.total_byte_size >> 26)) for group in groups)])


def _writer(source: pq.ParquetFile, target: Path) -> pq.ParquetWriter:
    leaves, codec = list(source.schema), _codec(source.metadata)
    decimals = {leaf.physical_type for leaf in leaves if leaf.logical_type.type == "DECIMAL"}
    writer = pq.ParquetWriter(
        target,
        source.schema_arrow,
        compression={"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}.get(codec, codec),
        store_schema=False,
        store_decimal_as_integer=bool(decimals & {"INT32", "INT64"}),
        use_deprecated_int96_timestamps=any(leaf.physical_type == "INT96" for leaf in leaves),
    )
    writer.add_key_value_metadata(source.metadata.metadata or {})
    return writer


def _have_equal_types(*paths: str) -> bool:
    with duckdb.connect(config={"threads": 1}) as own:
        return len({str(own.sql(f"FROM {reader([path])}").types) for path in paths}) == 1


def _copy_with_duckdb(path: str, footer: Any, dropped: np.ndarray, target: Path) -> None:
    texts = {key.decode(): value.decode() for key, value in (footer.metadata or {}).items()}
    options = f"format parquet, use_tmp_file false, compression {literal(_codec(footer))}"
    numbered = f"SELECT *, row_number() OVER () - 1 AS _minhash_row FROM {reader([path])}"
    with (
        tempfile.TemporaryDirectory(prefix="duckdb-minhash-") as spill,
        duckdb.connect(config={"temp_directory": spill, "threads": 1}) as own,
    ):
        own.register("gone", pa.table({"_minhash_row": arrays.from_numbers(dropped)}))
        own.execute(
            f"COPY (SELECT * EXCLUDE (_minhash_row) FROM ({numbered}) "
            "WHERE _minhash_row NOT IN (FROM gone) ORDER BY _minhash_row) "
            f"TO {literal(target)} ({options}{f', kv_metadata {literal(texts)}' if texts else ''})"
        ).fetchall()


def copy(path: str, dropped: np.ndarray, target: Path) -> Iterator[None]:
    """Write the file without the rows `dropped`, pausing after each row group.

    Arrow keeps more of a schema than DuckDB does, but lacks a few types, such as INTERVAL and
    VARIANT. A file without rows shows whether this one has any.
    """
    reading = {"arrow_extensions_enabled": True, "coerce_int96_timestamp_unit": "us"}
    with pq.ParquetFile(Path(path).absolute(), **reading) as source:
        _writer(source, target).close()
        if not _have_equal_types(path, str(target)):
            _copy_with_duckdb(path, source.metadata, dropped, target)
            return
        with _writer(source, target) as writer:
            start = 0
            for batch in source.iter_batches(_rows_in_a_group(source.metadata), use_threads=False):
                if (stays := staying(dropped, start, len(batch))).any():
                    writer.write_batch(batch.filter(arrays.from_flags(stays)))
                start += len(batch)
                yield
