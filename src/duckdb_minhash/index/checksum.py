"""A checksum of a whole Parquet file, kept in its own footer.

Parquet's page checksums leave out the pages' headers and the footer. This one is the XXH3-128 of
every byte, with its own 32 hexadecimal digits taken as "0".
"""

import os
from pathlib import Path
from typing import BinaryIO

import xxhash

KEY = "duckdb_minhash.checksum"
BLANK = "0" * 32
_BLOCK = 1 << 20


def _digest(file: BinaryIO, stored: str) -> tuple[str, int]:
    """The checksum of a file whose footer holds `stored`, and where it does so."""
    end = file.seek(-8, os.SEEK_END)
    footer_start = end - int.from_bytes(file.read(4), "little")
    file.seek(0)
    state = xxhash.xxh3_128()
    for start in range(0, footer_start, _BLOCK):
        state.update(file.read(min(_BLOCK, footer_start - start)))
    footer = file.read()
    at = footer.index(stored.encode(), footer.rindex(KEY.encode()))
    state.update(footer[:at] + BLANK.encode() + footer[at + len(stored) :])
    return state.hexdigest(), footer_start + at


def seal(path: Path) -> None:
    """Fill in the checksum of a file whose metadata has KEY set to BLANK."""
    with path.open("rb+") as file:
        digest, at = _digest(file, BLANK)
        file.seek(at)
        file.write(digest.encode())


def holds(file: BinaryIO, stored: str) -> bool:
    return _digest(file, stored)[0] == stored
