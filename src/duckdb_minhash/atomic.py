"""Writing a file or folder so that a reader, or a crash, finds the old one or the new one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import MinhashError


def resolved(path: str | os.PathLike[str]) -> Path:
    # Path.expanduser raises for a name such as ~x.csv, which a shell leaves alone.
    return Path(os.path.expanduser(path)).resolve()  # noqa: PTH111


def _beside(target: Path, ending: str) -> Path:
    return target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.{ending}")


def settle(path: Path) -> None:
    """Have a file reach the disk before a new name says that it is complete."""
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def check_target(path: str | os.PathLike[str]) -> Path:
    """The file that writing to `path` would replace. Links are followed."""
    target = resolved(path)
    if not target.parent.is_dir():
        raise MinhashError(f"the output's folder must exist, got {str(path)!r}")
    if target.exists() and not target.is_file():
        raise MinhashError(f"the output must be a regular file, got {str(path)!r}")
    return target


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A new file to write to, which takes the place of `path` if the block succeeds."""
    target = check_target(path)
    partial = _beside(target, "partial")
    partial.touch(exist_ok=False)
    try:
        if target.exists():
            shutil.copymode(target, partial)
        yield partial
        settle(partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def check_folder(path: str, names: list[Path]) -> Path:
    """The folder that writing `names` to `path` would replace. It may hold no other file."""
    target = resolved(path)
    if not target.parent.is_dir():
        raise MinhashError(f"the folder above the output must exist, got {path!r}")
    if target.exists() and not target.is_dir():
        raise MinhashError(f"the output must be a folder, got the file {path!r}")
    if target.is_mount() or Path.cwd().is_relative_to(target):
        raise MinhashError(
            f"the output must be a folder that can be renamed, got {path!r}; name a new one in it"
        )
    found = {p.relative_to(target) for p in target.rglob("*") if p.is_symlink() or not p.is_dir()}
    if others := found - set(names):
        raise MinhashError(
            "the output folder must be new, or hold only files that are written again, got "
            f"{str(Path(path, min(others)))!r}; remove it, or choose another name"
        )
    return target


@contextmanager
def replacing_folder(path: str, names: list[Path]) -> Iterator[Path]:
    """A new folder to write `names` to, which takes the place of `path` if the block succeeds."""
    target = check_folder(path, names)
    partial, old = _beside(target, "partial"), _beside(target, "old")
    partial.mkdir()
    try:
        yield partial
        if check_folder(path, names).exists():
            shutil.copymode(target, partial)
            target.rename(old)
        partial.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        for leftover in (partial, old):
            shutil.rmtree(leftover, ignore_errors=True)
