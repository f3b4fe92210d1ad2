"""An input as a view whose columns are named for their roles, so users' names never become SQL."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..errors import MinhashError
from .workspace import Workspace

RANKS = ("keep_max", "keep_min")

Columns = Hashable | list[Hashable]


class Roles(NamedTuple):
    """The name of the column that has each role, or None.

    `within` may be a list of names. So may `column`: they are read as one text.
    """

    column: Columns
    id: Hashable = None
    within: Columns = None
    keep_max: Hashable = None
    keep_min: Hashable = None


@dataclass
class Staged:
    """`view` has row_position, row_id, and row_<role> for each of `roles`."""

    view: str
    roles: list[str]
    names: list[Any]
    stored: str  # the table under the view; the user's column i is c<i> there
    position: str  # a row's position, as an expression over `stored`
    frame: Any = None  # the frame in memory that it came from, if any
    id_zone: str | None = None  # the time zone of that frame's ids


def locate(roles: Roles, names: list[Any], hint: str = "") -> dict[str, list[int]]:
    """The indexes of the columns in each role that has any."""

    def index(role: str, name: Any) -> int:
        code = hash(name) if isinstance(name, Hashable) else None  # an expression's == is no bool
        found = [i for i, own in enumerate(names) if hash(own) == code and own == name]
        if not found and isinstance(name, str):  # as in SQL, case matters only where it must
            found = [i for i, own in enumerate(names) if str(own).lower() == name.lower()]
        if len(found) != 1:
            got = repr(name) if isinstance(name, Hashable) else f"a {type(name).__name__}"
            listed = ", ".join(map(repr, names))
            raise MinhashError(
                f"{role} must name exactly one column, got {got}; the columns are {listed}{hint}"
            )
        return found[0]

    located = {}
    for role, given in roles._asdict().items():
        several = role in ("column", "within") and isinstance(given, list)
        if several and role == "column" and not given:
            raise MinhashError("column must name at least one column, got []")
        if role == "column" or (given if several else given is not None):
            located[role] = [index(role, name) for name in (given if several else [given])]
    return located


def aliases(located: dict[str, list[int]], names: list[Any], whole: bool) -> dict[int, str]:
    needed = {i for indexes in located.values() for i in indexes}
    return {i: f"c{i}" for i in range(len(names)) if whole or i in needed}


def _as_text(value: str, kind: str) -> str:
    """A value as a part of a longer text; NULL if it is missing."""
    if kind in ("FLOAT", "DOUBLE"):  # one missing value makes pandas hold whole numbers as floats
        return f"regexp_replace(nullif({value}, 'NaN')::VARCHAR, '[.]0$', '')"
    if kind == "TIMESTAMP WITH TIME ZONE":  # in UTC, whatever the connection's time zone
        return f"make_timestamp(epoch_us({value}))::VARCHAR"
    if kind == "JSON":
        return f"({value} ->> '$')"
    if kind.endswith("]"):
        value = f"array_to_string({value}, ' ')"
    return f"nullif({value}::VARCHAR, '')"


def staged(
    workspace: Workspace,
    stored: str,
    names: list[Any],
    located: dict[str, list[int]],
    position: str | None = None,
    read_text: Callable[[str, int], str] = lambda _, i: f"c{i}",
) -> Staged:
    """The view over a stored table. `read_text(role, i)` is the SQL for text column i in a role."""
    if position is None:  # inside a transaction, row ids do not start at 0
        (first,) = workspace.row(f"SELECT coalesce(min(rowid), 0) FROM {stored}")
        position = f"rowid - {first}"
    described = workspace.sql(f"FROM {stored}")
    types = dict(zip(map(str.lower, described.columns), map(str, described.types), strict=True))
    # Only a column's own collation may make two ids, scopes or ranks equal.
    (overruled,) = workspace.row("SELECT current_setting('default_collation')")
    declared = workspace.collations(stored) if overruled else {}

    def expression(role: str, i: int) -> str:
        column = f"c{i}"
        if role in RANKS and types[column] in ("FLOAT", "DOUBLE"):
            return f"nullif({column}, 'NaN')"  # a missing value, which SQL would rank highest
        if types[column] != "VARCHAR":
            return column
        text = read_text(role, i)
        if overruled and column not in declared and role != "column":
            (kind,) = workspace.sql(f"SELECT {text} FROM {stored}").types
            return f'({text} COLLATE "binary")' if str(kind) == "VARCHAR" else text
        return text

    selected = {"position": position, "id": position}
    for role, indexes in located.items():
        parts = [expression(role, i) for i in indexes]
        if len(parts) == 1:
            selected[role] = parts[0]
        elif role == "column":
            texts = map(_as_text, parts, (types[f"c{i}"] for i in indexes), strict=False)
            selected[role] = f"concat_ws(' ', {', '.join(texts)})"
        else:
            packed = ", ".join(f"f{n} := {part}" for n, part in enumerate(parts))
            selected[role] = f"struct_pack({packed})"
    listed = ", ".join(f"{sql} AS row_{role}" for role, sql in selected.items())
    view = workspace.create("VIEW", f"SELECT {listed} FROM {stored}")
    return Staged(view, list(located), names, stored, position)
