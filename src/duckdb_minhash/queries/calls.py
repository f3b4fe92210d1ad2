"""The calls of the macros on staged inputs, each with a stable order."""

from typing import Any

from .quoting import identifier, named
from .staging import Staged


def call(macro: str, tables: list[Staged], options: Any, **own: Any) -> str:
    """`options` and `own` are the macro's named options. One that is None has its default."""
    inputs = ", ".join(f"'{table.view}', row_id, row_column" for table in tables)
    roles = [role for role in tables[0].roles if role not in ("column", "id")]
    columns = "".join(f", {identifier(role)} := row_{role}" for role in roles)
    return f"{macro}({inputs}{columns}{named(**{**options, **own})})"


def with_texts(found: str, sides: dict[str, tuple[str, Staged]]) -> str:
    """Add columns to a table: for each name, the source of the row that an id column points to."""
    texts = "".join(f", {name}_rows.row_column AS {name}" for name in sides)
    joins = "".join(
        f" LEFT JOIN {table.view} AS {name}_rows ON {name}_rows.row_id = found.{key}"
        for name, (key, table) in sides.items()
    )
    return f"SELECT found.*{texts} FROM {found} AS found{joins}"


def pairs(table: Staged, options: Any, with_text: bool) -> str:
    sides = {"text_a": ("id_a", table), "text_b": ("id_b", table)} if with_text else {}
    found = with_texts(call("lsh_self_join", [table], options), sides)
    return f"{found} ORDER BY id_a ASC, id_b ASC"


def _between(
    macro: str, left: Staged, right: Staged, options: Any, with_text: bool, score: str
) -> str:
    """Each left row's matches, best first. A right row without a partner comes last."""
    sides = {"left_text": ("left_id", left), "right_text": ("right_id", right)} if with_text else {}
    found = with_texts(call(macro, [left, right], options), sides)
    return f"{found} ORDER BY left_id ASC NULLS LAST, {score}, right_id ASC"


def join(left: Staged, right: Staged, options: Any, top: int | None, with_text: bool) -> str:
    return _between("lsh_join", left, right, {**options, "top": top}, with_text, "similarity DESC")


def nearest(left: Staged, right: Staged, options: Any, with_text: bool) -> str:
    return _between("set_nearest", left, right, options, with_text, "rank ASC")


def link(left: Staged, right: Staged, options: Any, with_text: bool) -> str:
    return _between("set_link", left, right, options, with_text, "similarity DESC")


def contained(left: Staged, right: Staged, options: Any, with_text: bool) -> str:
    return _between("set_contained", left, right, options, with_text, "containment DESC")


def neighbors(table: Staged, options: Any, with_text: bool) -> str:
    sides = {"text": ("id", table), "neighbor_text": ("neighbor", table)} if with_text else {}
    return with_texts(call("set_neighbors", [table], options), sides) + " ORDER BY id ASC, rank ASC"


def _duplicates(table: Staged, options: Any, against: Staged | None) -> str:
    return call("lsh_duplicates", [table], options, against=against and against.view)


def duplicates(table: Staged, options: Any, with_text: bool, against: Staged | None = None) -> str:
    """With `against`, there is a column in_against: whether duplicate_of is one of its rows."""
    sides = {"text": ("id", table), "kept_text": ("duplicate_of", table)} if with_text else {}
    found = with_texts(_duplicates(table, options, against), sides)
    if with_text and against:
        found = (
            "SELECT own.* REPLACE (if(in_against, row_column, kept_text) AS kept_text) "
            f"FROM ({found}) AS own LEFT JOIN {against.view} ON row_id = duplicate_of"
        )
    return f"{found} ORDER BY id ASC"


def clusters(table: Staged, options: Any) -> str:
    """In the input's order, so that `cluster` can be set beside its columns."""
    found = call("lsh_clusters", [table], options)
    if "id" not in table.roles:
        return f"FROM {found} ORDER BY id ASC"
    placed = f"{found} AS found JOIN {table.view} ON row_id = id"
    return f"SELECT found.* FROM {placed} ORDER BY row_position ASC"


def profile(table: Staged, options: Any, sample: int | None) -> str:
    return f"FROM {call('lsh_profile', [table], options, sample=sample)}"


def dropped_positions(table: Staged, options: Any, against: Staged | None = None) -> str:
    found = _duplicates(table, options, against)
    if "id" not in table.roles:
        return f"SELECT id AS dropped FROM {found}"
    return f"SELECT row_position AS dropped FROM {found} JOIN {table.view} ON row_id = id"


def survivors(table: Staged, dropped: str) -> str:
    """The rows, in order, whose positions are not in the table `dropped`. Columns are c0, c1..."""
    return (
        f"SELECT * EXCLUDE (place) FROM (SELECT *, {table.position} AS place FROM {table.stored}) "
        f"ANTI JOIN {dropped} ON dropped = place ORDER BY place ASC"
    )


def users_names(table: Staged) -> str:
    """The select list that gives c0, c1... their names back."""
    return ", ".join(f"c{i} AS {identifier(name)}" for i, name in enumerate(table.names))
