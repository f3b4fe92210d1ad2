"""The line on standard error that says what a command read and did."""

from .. import defaults
from ..files.staging import StagedFiles
from ..queries.quoting import named
from .parser import READINGS
from .session import Session


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _kind(session: Session, table: StagedFiles) -> str:
    return str(session.workspace.sql(f"SELECT row_column FROM {table.view}").types[0])


def _tokenizer(session: Session) -> str:
    given = session.given
    return given.tokenizer or READINGS.get(given.command, defaults.FINDING).tokenizer


def _without_tokens(session: Session, table: StagedFiles) -> int:
    kind = _kind(session, table)
    # An ASCII letter or digit makes a token under every tokenizer, so few texts need signing.
    sure = "regexp_matches(row_column, '[A-Za-z0-9]')" if kind == "VARCHAR" else "false"
    how = named(tokenizer=_tokenizer(session)) if kind == "VARCHAR" else ""
    empty = f"CASE WHEN {sure} THEN false ELSE minhash(row_column, 1{how}) IS NULL END"
    return session.workspace.row(f"SELECT count(*) FILTER ({empty}) FROM {table.view}")[0]


def rule(session: Session, table: StagedFiles) -> str:
    """Why rows are dropped, in a few words."""
    given = session.given
    if given.command == "decontaminate":
        return (
            f"(each holds {given.threshold or defaults.CONTAINED_THRESHOLD:g} or more of a passage)"
        )
    words = f"similarity {given.threshold or defaults.THRESHOLD:g} or more"
    passage = defaults.PASSAGE if given.passage is None else given.passage
    if passage and _tokenizer(session) == "text" and _kind(session, table) == "VARCHAR":
        words += f", and no passage of {counted(passage, 'token')} of their own"
    return f"({words})"


def summary(session: Session, tables: list[StagedFiles], outcome: str) -> str | None:
    if session.given.quiet:
        return None
    table, *others = tables
    read = f"{counted(table.starts[-1], 'row')} read"
    if len(table.files.paths) > 1 and table.files.format != "files":
        read += f" from {len(table.files.paths):,} files"
    parts = [read + "".join(f" against {other.starts[-1]:,}" for other in others)]
    parts.append(f"{_without_tokens(session, table):,} without tokens")
    if bad_rows := sum(own.bad_rows for own in tables):
        parts.append(f"{counted(bad_rows, 'bad row')} not compared")
    return ", ".join(filter(None, [*parts, outcome]))
