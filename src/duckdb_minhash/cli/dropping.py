"""Which rows dedup and decontaminate drop, and for which rows."""

import dataclasses

from ..files.staging import StagedFiles
from ..queries import calls
from .session import Session


def _id_types(session: Session, tables: list[StagedFiles]) -> list[str]:
    return [str(session.workspace.sql(f"SELECT row_id FROM {t.view}").types[0]) for t in tables]


def _with_one_id_type(session: Session, tables: list[StagedFiles]) -> list[StagedFiles]:
    """The macro has one column for the ids of both tables. A cast could change their order."""
    own, other = _id_types(session, [tables[0], tables[-1]])
    if own == other:
        return tables
    ids = (f"{{own: row_id, other: NULL::{other}}}", f"{{own: NULL::{own}, other: row_id}}")
    selects = (
        f"SELECT * REPLACE ({id} AS row_id) FROM {t.view}"
        for id, t in zip(ids, tables, strict=True)
    )
    views = [session.workspace.create("VIEW", select) for select in selects]
    return [dataclasses.replace(t, view=view) for t, view in zip(tables, views, strict=True)]


def duplicates(session: Session, tables: list[StagedFiles]) -> str:
    """The query of the duplicates command."""
    table, *against = alike = _with_one_id_type(session, tables)
    found = calls.duplicates(table, session.options, session.given.with_text, *against)
    if alike is tables:
        return found
    keeper = "coalesce(duplicate_of.own::VARCHAR, duplicate_of.other::VARCHAR)"
    return f"SELECT * REPLACE (id.own AS id, {keeper} AS duplicate_of) FROM ({found})"


def _near_copies(session: Session, tables: list[StagedFiles]) -> str:
    table, *against = _with_one_id_type(session, tables)
    found = session.workspace.create(
        "TABLE", calls.duplicates(table, session.options, False, *against)
    )

    def matched_in(other: StagedFiles, in_second: bool) -> str:
        return (
            "SELECT own.row_position AS dropped, other.row_position AS reason, "
            f"{in_second} AS in_second, similarity AS score FROM {found} "
            f"JOIN {table.view} AS own ON own.row_id = id "
            f"JOIN {other.view} AS other ON other.row_id = duplicate_of"
        ) + (f" WHERE in_against = {in_second}" if against else "")

    return " UNION ALL ".join([matched_in(table, False), *(matched_in(t, True) for t in against)])


def _holders(session: Session, table: StagedFiles, passages: StagedFiles) -> str:
    """Each row goes for the passage that it holds most of, and then for the first."""
    found = calls.call("set_contained", [passages, table], session.options)
    return (
        "SELECT own.row_position AS dropped, "
        "arg_min(other.row_position, (-containment, other.row_position)) AS reason, "
        f"true AS in_second, max(containment) AS score FROM {found} "
        f"JOIN {table.view} AS own ON own.row_id = right_id "
        f"JOIN {passages.view} AS other ON other.row_id = left_id GROUP BY dropped"
    )


def find_drops(session: Session, tables: list[StagedFiles]) -> str:
    """A table of dropped and reason, which are positions, in_second (for reason) and score."""
    is_dedup = session.given.command == "dedup"
    select = _near_copies(session, tables) if is_dedup else _holders(session, *tables)
    return session.workspace.create("TABLE", select)


def removed(session: Session, tables: list[StagedFiles], drops: str) -> str:
    """The query of --removed: a record for each dropped row, in the input's order."""
    is_dedup = session.given.command == "dedup"
    name, score = ("kept", "similarity") if is_dedup else ("passage", "containment")
    is_one_type = not is_dedup or len(set(_id_types(session, tables))) == 1

    def described(table: StagedFiles, positions: str, more: str) -> str:
        places = table.places(session.workspace, positions)
        rows = f"({places}) AS found JOIN {table.view} ON row_position = position"
        return f"SELECT found.*, {more} FROM {rows}"

    more = f"row_id{'' if is_one_type else '::VARCHAR'} AS id" + (
        "" if is_dedup else ", row_column"
    )
    reasons = " UNION ALL ".join(
        described(
            table,
            f"SELECT reason FROM {drops} WHERE in_second = {i > 0}",
            f"{more}, {i > 0} AS second",
        )
        for i, table in enumerate(tables)
        if is_dedup or i
    )
    own = described(tables[0], f"SELECT dropped FROM {drops}", "row_id AS id")
    theirs = ", ".join(f"other.{part} AS {name}_{part}" for part in ("file", "line", "id"))
    return (
        f"SELECT own.file, own.line, own.id, {theirs}, score AS {score}"
        f"{'' if is_dedup else ', other.row_column AS passage'} "
        f"FROM {drops} JOIN ({own}) AS own ON own.position = dropped "
        f"JOIN ({reasons}) AS other ON other.position = reason AND other.second = in_second "
        "ORDER BY dropped"
    )
