"""A text file as blocks of UTF-8, and the way back to its compression and encoding.

Arrow decompresses, because DuckDB reads a truncated file up to the cut without an error.
"""

import codecs
import gzip
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from ..errors import MinhashError
from .reading import Files, compression_of, see

BLOCK = 2 << 20
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
# gzip, zstd, xz, bzip2 and zip, which would pass for plain lines, since those may hold any bytes
_PACKED = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zX", b"BZh9", b"PK\x03\x04")
_MARK = "\ufeff"


class Encoding(NamedTuple):
    codec: str = "utf-8"
    has_mark: bool = False

    @property
    def errors(self) -> str:
        """The handler under which what cannot be decoded is encoded again as it was."""
        return "surrogatepass" if self.codec in _WIDE else "surrogateescape"


@contextmanager
def _opened(files: Files, path: str) -> Iterator[tuple[pa.NativeFile, pa.NativeFile]]:
    """The decompressed stream, and the file under it. They are one if it is not compressed."""
    try:
        with pa.OSFile(os.fsencode(Path(path).absolute())) as file:
            yield pa.input_stream(file, compression=compression_of(path)), file
    except (OSError, UnicodeError) as error:
        raise MinhashError(f"cannot read {path!r}: {error}") from None


def encoding_of(files: Files, path: str) -> Encoding:
    """The encoding that was asked for, with the byte order and the mark that this file has."""
    with _opened(files, path) as (stream, _):
        start = stream.read(4)
    if start.startswith(_PACKED) and files.format != "files":
        raise MinhashError(
            f"{path!r} must be text, got compressed data; only a name in .gz or .zst is unpacked"
        )
    codec = files.encoding.removesuffix("-sig")
    marked = next((c for c in ("utf-8", *_WIDE) if start.startswith(_MARK.encode(c))), None)
    if marked is None:
        return Encoding(f"{codec}-le" if codec in ("utf-16", "utf-32") else codec)
    if not marked.startswith(codec) and files.format != "files":
        raise MinhashError(
            f"{path!r} must be {codec}, got the byte-order mark of {marked}", see("--encoding")
        )
    return Encoding(marked, True)


def blocks(files: Files, path: str) -> Iterator[bytes]:
    """The text without its mark. What the encoding does not allow comes out as invalid UTF-8."""
    encoding = encoding_of(files, path)
    decoder = codecs.getincrementaldecoder(encoding.codec)(encoding.errors)
    with _opened(files, path) as (stream, stored):
        if encoding.has_mark:
            stream.read(len(_MARK.encode(encoding.codec)))
        size = files.size(path)
        while block := stream.read(
            BLOCK if stream is not stored else min(BLOCK, size - stored.tell())
        ):
            files.shares_read[path] = stored.tell() / size
            if encoding.codec != "utf-8":
                block = decoder.decode(block).encode("utf-8", "surrogatepass")
            if block:
                yield block
        if rest := decoder.decode(b"", final=True):
            yield rest.encode("utf-8", "surrogatepass")


@contextmanager
def writing(
    path: Path, compression: str | None, encoding: Encoding
) -> Iterator[Callable[[Any], object]]:
    """A function that adds whole lines, as `blocks` gave them, to a new file."""
    with ExitStack() as stack:
        out: Any = stack.enter_context(path.open("wb"))
        if compression == "gzip":  # Arrow has only the slowest level
            out = stack.enter_context(gzip.GzipFile("", "wb", 6, out, mtime=0))
        elif compression:
            out = stack.enter_context(pa.CompressedOutputStream(out, compression))
        if encoding.has_mark:
            out.write(_MARK.encode(encoding.codec))

        def encode(data: Any) -> None:
            out.write(str(data, "utf-8", "surrogatepass").encode(encoding.codec, encoding.errors))

        yield out.write if encoding.codec == "utf-8" else encode
