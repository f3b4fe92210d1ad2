"""The calls of the macros on staged inputs, each with a stable order."""

from typing import Any, TypedDict

from ..errors import MinhashError
from .quoting import identifier, named
from .staging import Staged


class Options(TypedDict, total=False):
    """The macros' named options. One that is left out, or None, has the macro's default."""

    threshold: float
    recall: float
    bands: int | None
    rows: int | None
    tokenizer: str | None
    ngram: int | None
    signatures: bool | None


def call(macro: str, tables: list[Staged], options: Any, **own: Any) -> str:
    """`own` are the options that only this macro has."""
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        known = ", ".join(Options.__annotations__)
        raise MinhashError(f"an option must be one of {known}, got {unknown[0]}")
    inputs = ", ".join(f"'{table.view}', row_id, row_column" for table in tables)
    roles = [role for role in tables[0].roles if role not in ("column", "id")]
    columns = "".join(f", {identifier(role)} := row_{role}" for role in roles)
    return f"{macro}({inputs}{columns}{named(**options, **own)})"


def with_texts(found: str, sides: dict[str, tuple[str, Staged]]) -> str:
    """Add columns to a table: for each name, the source of the row that an id column points to."""
    texts = "".join(f", {name}_rows.row_column AS {name}" for name in sides)
    joins = "".join(
        f" JOIN {table.view} AS {name}_rows ON {name}_rows.row_id = found.{key}"
        for name, (key, table) in sides.items()
    )
    return f"SELECT found.*{texts} FROM {found} AS found{joins}"


def pairs(table: Staged, options: Any, with_text: bool) -> str:
    sides = {"text_a": ("id_a", table), "text_b": ("id_b", table)} if with_text else {}
    return with_texts(call("lsh_self_join", [table], options), sides) + " ORDER BY id_a, id_b"


def join(left: Staged, right: Staged, options: Any, top: int | None, with_text: bool) -> str:
    sides = {"left_text": ("left_id", left), "right_text": ("right_id", right)} if with_text else {}
    found = with_texts(call("lsh_join", [left, right], options, top=top), sides)
    return f"{found} ORDER BY left_id, similarity DESC, right_id"


def duplicates(table: Staged, options: Any, with_text: bool) -> str:
    sides = {"text": ("id", table), "kept_text": ("duplicate_of", table)} if with_text else {}
    return with_texts(call("lsh_duplicates", [table], options), sides) + " ORDER BY id"


def clusters(table: Staged, options: Any) -> str:
    """In the input's order, so that `cluster` can be set beside its columns."""
    found = call("lsh_clusters", [table], options)
    if "id" not in table.roles:
        return f"FROM {found} ORDER BY id"
    placed = f"{found} AS found JOIN {table.view} ON row_id = id"
    return f"SELECT found.* FROM {placed} ORDER BY row_position"


def profile(table: Staged, options: Any, sample: int | None) -> str:
    return f"FROM {call('lsh_profile', [table], options, sample=sample)}"


def dropped_positions(table: Staged, options: Any) -> str:
    found = call("lsh_duplicates", [table], options)
    if "id" not in table.roles:
        return f"SELECT id AS dropped FROM {found}"
    return f"SELECT row_position AS dropped FROM {found} JOIN {table.view} ON row_id = id"


def survivors(table: Staged, dropped: str) -> str:
    """The rows, in order, whose positions are not in the table `dropped`. Columns are c0, c1..."""
    return (
        f"SELECT * EXCLUDE (place) FROM (SELECT *, {table.position} AS place FROM {table.stored}) "
        f"ANTI JOIN {dropped} ON dropped = place ORDER BY place"
    )


def users_names(table: Staged) -> str:
    """The select list that gives c0, c1... their names back."""
    return ", ".join(f"c{i} AS {identifier(name)}" for i, name in enumerate(table.names))
