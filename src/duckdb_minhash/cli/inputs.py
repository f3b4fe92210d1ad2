"""A command's files as staged tables."""

import dataclasses
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import MinhashError, blaming
from ..files.reading import Files, expand, family, format_of
from ..files.staging import StagedFiles, column_names, stage_files
from ..joins.spec import resolve
from ..queries.staging import Roles
from ..queries.workspace import unwrapping
from .session import Session

_TEXTS = {"lines": ["line"], "files": ["text"]}


def _standard_input(session: Session) -> Path:
    return session.scratch / "standard input"


def _paths(session: Session, patterns: list[str], format: str | None) -> list[str]:
    """A file that several patterns name is read once."""
    paths: list[str] = []
    for pattern in patterns:
        if pattern == "-":  # kept in a file, since rows are copied in a second pass
            with _standard_input(session).open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            paths.append(copy.name)
        else:
            paths += expand(session.workspace, pattern, format)
    once: dict[Path, str] = {}
    for path in paths:
        once.setdefault(Path(path).absolute(), path)
    return list(once.values())


def find(session: Session) -> list[Files]:
    """The files of the first table, and of the second if there is one."""
    given = session.given
    if given.command not in ("link", "nearest", "decontaminate"):  # a slip need not wait for rows
        resolve(session.options, removing=given.command in ("dedup", "duplicates"))
    first = Files(
        _paths(session, given.files, given.format),
        given.format or ("csv" if given.files == ["-"] else None),
        given.delimiter,
        given.quote,
        given.skip,
        given.encoding,
        given.keep_bad_rows,
    )
    if not given.second:
        return [first]
    is_named = format_of(given.second[0]) is not None
    format = given.second_format or (None if is_named else given.format)
    paths = _paths(session, given.second, format)
    second = Files(paths, format or (first.format if given.second == ["-"] else None))
    if family(second.format) == family(first.format):
        second = Files(
            paths, second.format, given.delimiter, given.quote, given.skip, given.encoding
        )
    second.encoding, second.keep_bad_rows = (
        given.second_encoding or second.encoding,
        first.keep_bad_rows,
    )
    if given.command in ("dedup", "duplicates", "decontaminate"):
        own = {Path(path).resolve() for path in first.paths}
        if both := [path for path in paths if Path(path).resolve() in own]:
            raise MinhashError(
                f"--against must not name an input, whose rows would all go, got {both[0]!r}"
            )
    return [first, second]


def _with_length(session: Session, table: StagedFiles) -> StagedFiles:
    select = f"SELECT *, -len(row_column) AS row_keep_min FROM {table.view}"
    view = session.workspace.create("VIEW", select)
    return dataclasses.replace(table, view=view, roles=[*table.roles, "keep_min"])


def _columns(session: Session, files: Files, given: list[str] | None) -> list[Any]:
    if columns := given or _TEXTS.get(str(files.format)):
        return columns
    listed = ", ".join(map(repr, column_names(session.workspace, files)))
    raise MinhashError(f"--column must name the text to compare; the columns are {listed}")


def _stage_second(session: Session, files: Files) -> StagedFiles:
    given, workspace = session.given, session.workspace
    id = given.second_id or ("path" if files.format == "files" else None)
    if id is None and given.id is not None:
        # A reference table often has no key, and is as useful by its lines.
        tops = {name.lower() for name in column_names(workspace, files, [given.id])}
        is_there = {given.id.lower(), given.id.lower().split(".")[0]} & tops
        id = given.id if is_there or given.command in ("link", "nearest") else None
    columns = given.second_column or _TEXTS.get(str(files.format)) or given.column
    prefix = "--right" if given.command in ("link", "nearest") else "--against"
    with blaming(f"in the second table (see {prefix}-column and {prefix}-id)"):
        roles = Roles(_columns(session, files, columns), id, given.within)
        return stage_files(workspace, files, roles)


def stage(session: Session, found: list[Files], whole: bool = False) -> list[StagedFiles]:
    """The second table is read first: it is the smaller as a rule, so its slips show early."""
    given, (files, *others) = session.given, found
    for own in found:
        own.labels[str(_standard_input(session))] = "-"
    with session.progress("reading", files):
        id = given.id or ("path" if files.format == "files" else None)
        columns = _columns(session, files, given.column)
        roles = Roles(columns, id, given.within, given.keep_max, given.keep_min)
        second = [_stage_second(session, other) for other in others]
        table = stage_files(session.workspace, files, roles, whole, given.date_format)
    return [_with_length(session, table) if given.keep_longest else table, *second]


def _first_bad_id(session: Session, table: StagedFiles) -> str | None:
    before = "lag(row_id) OVER (ORDER BY row_id, row_position)"
    bad = f"SELECT row_position FROM {table.view} QUALIFY row_id IS NULL OR row_id = {before}"
    first = table.places(session.workspace, f"{bad} ORDER BY 1 LIMIT 1")
    for _, file, line in session.workspace.sql(first).fetchall():
        return f"the first id that is missing or repeated is on line {line} of {file!r}"
    return None


@contextmanager
def searching(session: Session, tables: list[StagedFiles]) -> Iterator[None]:
    """Show progress, and add to an error where a bad id is: the macros know only its value."""
    try:
        with session.progress("searching"), unwrapping():
            yield
    except MinhashError as error:
        for table in tables:
            if "id" in table.roles and (place := _first_bad_id(session, table)):
                raise MinhashError(f"{error.cause} ({place})", error.advice) from None
        raise
