"""A saved MinHashLSH: Parquet with the columns id and signature, and its settings as metadata."""

import json
import os
from collections.abc import Hashable
from typing import Any

import numpy as np
import pyarrow as pa

from ..atomic import replacing
from ..columns import arrays
from ..columns.signatures import Signatures, check_lengths
from ..errors import MinhashError
from ..kernels import ragged

FORMAT_VERSION = 1
_METADATA_KEY = b"duckdb_minhash.index"
_SETTINGS = ("threshold", "num_perm", "bands", "rows")


def _key_column(keys: list[Hashable]) -> pa.Array:
    try:
        column = pa.array(keys)
        if column.to_pylist() == keys:
            return column
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError):
        pass
    kinds = " and ".join(sorted({type(key).__name__ for key in keys}))
    raise MinhashError(
        f"keys must be of one type that Parquet holds, such as str or 64-bit int, got {kinds}"
    )


def write(
    path: str | os.PathLike[str], index: Any, keys: list[Hashable], matrix: np.ndarray
) -> None:
    """The keys beyond the matrix's rows have no signature."""
    import pyarrow.parquet as pq

    present = np.arange(len(keys)) < len(matrix)
    lists = arrays.from_words(matrix, ragged.offsets_of(present * index.num_perm), present)
    settings = {"version": FORMAT_VERSION} | {name: getattr(index, name) for name in _SETTINGS}
    table = pa.table(
        {"id": _key_column(keys), "signature": lists},
        metadata={_METADATA_KEY: json.dumps(settings)},
    )
    with replacing(path) as partial:
        pq.write_table(table, partial, use_dictionary=False)


def read(path: str | os.PathLike[str]) -> tuple[dict[str, Any], list[Hashable], np.ndarray]:
    """The settings, keys and matrix that `write` was given."""
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            saved = json.loads(file.metadata.metadata[_METADATA_KEY])
            if saved["version"] != FORMAT_VERSION:
                raise MinhashError(
                    f"the file's format version must be {FORMAT_VERSION}, got {saved['version']}; "
                    "upgrade duckdb-minhash"
                )
            settings = {name: saved[name] for name in _SETTINGS}
            table = file.read()
        keys, column = table["id"].to_pylist(), Signatures(table["signature"])
    except (pa.ArrowInvalid, KeyError, TypeError, json.JSONDecodeError):
        raise MinhashError(
            f"the file must be a whole one from MinHashLSH.save, got {os.fspath(path)!r}"
        ) from None
    check_lengths(settings["num_perm"], column.lengths[column.present])
    order = np.argsort(~column.present, kind="stable").tolist()
    matrix = column.words.view(np.int64).reshape(-1, settings["num_perm"])
    return settings, list(map(keys.__getitem__, order)), matrix
