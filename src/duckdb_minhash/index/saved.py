"""A saved MinHashLSH: Parquet with the columns id and signature, and its settings as metadata."""

import json
import os
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
lazy import pyarrow.parquet as pq

from ..atomic import replacing
from ..columns import arrays
from ..columns.signatures import Signatures, check_lengths
from ..errors import MinhashError
from ..kernels import ragged
from . import checksum
from .documents import MinHash

FORMAT_VERSION = 1
BLOCK_ROWS = 8192  # signatures that are copied at a time
_METADATA_KEY = b"duckdb_minhash.index"
_SETTINGS = ("threshold", "num_perm", "bands", "rows")


class Contents(NamedTuple):
    """An index's entries, handed over without a second copy of all the signatures."""

    keys: list[Hashable]  # those that have no signature come last
    blocks: Iterable[np.ndarray]  # the others' signatures, as the rows of matrices


def _key_column(keys: list[Hashable]) -> pa.Array:
    try:
        column = pa.array(keys)
        if column.to_pylist() == keys:
            return column
    except pa.ArrowException, OverflowError, UnicodeError, TypeError:
        pass
    kinds = " and ".join(sorted({type(key).__name__ for key in keys}))
    raise MinhashError(
        f"keys must be of one type that Parquet holds, such as str or 64-bit int, got {kinds}"
    )


def write(path: str | os.PathLike[str], index: Any, contents: Contents) -> None:
    settings = {"version": FORMAT_VERSION} | {name: getattr(index, name) for name in _SETTINGS}
    if index.minhash is not None:
        settings["minhash"] = index.minhash.settings
    keys, kind = _key_column(contents.keys), pa.list_(pa.int64())
    schema = pa.schema({"id": keys.type, "signature": kind}, {_METADATA_KEY: json.dumps(settings)})
    with replacing(path) as partial:
        with pq.ParquetWriter(partial, schema, use_dictionary=False) as writer:
            for block in contents.blocks:
                present = np.ones(len(block), bool)
                lists = arrays.from_words(
                    block, ragged.offsets_of(present * index.num_perm), present
                )
                writer.write_table(pa.table([keys[: len(block)], lists], schema=schema))
                keys = keys[len(block) :]
            if len(keys):
                writer.write_table(pa.table([keys, pa.nulls(len(keys), kind)], schema=schema))
            writer.add_key_value_metadata({checksum.KEY: checksum.BLANK})
        checksum.seal(partial)


def _settings(metadata: dict[bytes, bytes]) -> dict[str, Any]:
    saved = json.loads(metadata[_METADATA_KEY])
    if saved["version"] != FORMAT_VERSION:
        raise MinhashError(
            f"the file's format version must be {FORMAT_VERSION}, got {saved['version']}; "
            "upgrade duckdb-minhash"
        )
    minhash = MinHash(**saved["minhash"]) if "minhash" in saved else None
    return {name: saved[name] for name in _SETTINGS} | {"minhash": minhash}


def _batches(file: Any, column: str) -> Iterator[pa.Array]:
    for batch in file.iter_batches(BLOCK_ROWS, columns=[column], use_threads=False):
        yield batch[column]


def _blocks(file: Any, num_perm: int) -> Iterator[np.ndarray]:
    has_ended = False
    for column in map(Signatures, _batches(file, "signature")):
        check_lengths(num_perm, column.lengths[column.present])
        signed = int(column.present.sum())
        if (signed and has_ended) or not column.present[:signed].all():
            raise ValueError("keys without a signature are written last")
        has_ended = signed < column.present.size
        yield column.words.view(np.int64).reshape(-1, num_perm)


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[tuple[dict[str, Any], Contents]]:
    """The settings and contents that `write` was given. The blocks are read as they are used."""
    refusal = f"the file must be a whole one from MinHashLSH.save, got {os.fspath(path)!r}"
    with Path(path).expanduser().open("rb") as stream:
        try:
            file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            metadata = file.metadata.metadata
            stored = metadata.get(checksum.KEY.encode())  # the first release wrote none
            if stored is not None and not checksum.holds(stream, stored.decode()):
                raise MinhashError(f"{refusal}, which is damaged: its checksum does not match")
            settings = _settings(metadata)
            keys = [key for batch in _batches(file, "id") for key in batch.to_pylist()]
            yield settings, Contents(keys, _blocks(file, settings["num_perm"]))
        except MinhashError, MemoryError:
            raise
        except pa.ArrowException, OSError, ValueError, KeyError, TypeError, AttributeError:
            raise MinhashError(refusal) from None
