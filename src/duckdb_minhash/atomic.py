"""Writing a file so that a reader, or a crash, finds either the old one or the new one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import MinhashError


def check_target(path: str | os.PathLike[str]) -> Path:
    """The file that writing to `path` would replace. Links are followed."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise MinhashError(f"the output's folder must exist, got {str(path)!r}")
    if target.exists() and not target.is_file():
        raise MinhashError(f"the output must be a regular file, got {str(path)!r}")
    return target


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A new file to write to, which takes the place of `path` if the block succeeds."""
    target = check_target(path)
    partial = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
    partial.touch(exist_ok=False)
    try:
        if target.exists():
            shutil.copymode(target, partial)
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
