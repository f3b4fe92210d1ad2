"""Reading a relation into a workspace, with its values and collations, from any connection."""

from typing import Any

import duckdb

from ..errors import MinhashError
from .workspace import Workspace

_AS_TEXT = "BIT", "TIMETZ", "HUGEINT", "UHUGEINT", "INTERVAL"  # Arrow would change them


def _carried(column: str, kind: Any) -> str:
    for own in _AS_TEXT:
        if own.replace("TIMETZ", "TIME WITH") in str(kind):
            column = f"replace_type({column}, NULL::{own}, NULL::VARCHAR)"
    return column


def _collations(relation: Any, kinds: dict[str, Any]) -> dict[str, str]:
    texts = [name for name, kind in kinds.items() if str(kind) == "VARCHAR"]
    if not texts:
        return {}
    with Workspace(relation) as source:
        return source.collations(source.add_own(relation.project(", ".join(texts)).limit(0)))


def _copy(workspace: Workspace, relation: Any) -> str:
    kinds = dict(zip(relation.columns, relation.types, strict=True))
    sent = [f"{_carried(name, kind)} AS {name}" for name, kind in kinds.items()]
    # No type carries every VARIANT, so what arrives is compared with what was sent.
    variants = ", ".join(name for name, kind in kinds.items() if _holds_variant(kind))
    spelling = f"hash(row({variants})::VARCHAR)" if variants else "NULL::UBIGINT"
    refusal = MinhashError(
        "a relation must be copied unchanged to a connection that has the macros, got a VARIANT "
        "that cannot be; call register on the relation's own connection"
    )
    try:
        arrow = relation.project(f"{', '.join(sent)}, {spelling} AS spelling").to_arrow_table()
    except duckdb.NotImplementedException, duckdb.InvalidInputException:
        if variants:
            raise refusal from None
        raise
    copy, collations = workspace.add_arrow(arrow), _collations(relation, kinds)
    if variants and workspace.row(f"SELECT bool_or(spelling <> {spelling}) FROM {copy}")[0]:
        raise refusal
    restored = (
        f"{name} COLLATE {collations[name]}" if name in collations else f"{name}::{kind}"
        for name, kind in kinds.items()
    )
    listed = ", ".join(f"{sql} AS {name}" for sql, name in zip(restored, kinds, strict=True))
    return workspace.create("TABLE", f"SELECT {listed} FROM {copy}")


def _holds_variant(kind: Any) -> bool:
    if kind.id in ("list", "array", "map", "struct", "union"):
        return any(_holds_variant(child) for _, child in kind.children if hasattr(child, "id"))
    return str(kind) == "VARIANT"


def add_relation(workspace: Workspace, relation: Any, columns: dict[int, str]) -> str:
    """Read some columns of a relation, once, into a table where they have the given names."""
    chosen = relation.project(", ".join(f'#{i + 1} AS "{name}"' for i, name in columns.items()))
    return workspace.add_own(chosen) if workspace.reaches(relation) else _copy(workspace, chosen)
