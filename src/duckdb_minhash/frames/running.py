"""One call of a frame function: its connection, its staged inputs and its result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import duckdb
import pyarrow as pa

from ..errors import MinhashError, blaming
from ..queries.connections import for_relations, private
from ..queries.progress import progress
from ..queries.quoting import identifier
from ..queries.staging import Roles, Staged
from ..queries.workspace import Workspace, unwrapping
from .arguments import macro_options
from .inputs import gives_relation, stage


@dataclass
class Search:
    """`given` are the function's arguments, by name."""

    workspace: Workspace
    given: dict[str, Any]
    tables: list[Staged] = field(default_factory=list)

    @property
    def options(self) -> dict[str, Any]:
        return macro_options(self.given)

    def _stage(self, data: Any, roles: Roles, whole: bool = False) -> Staged:
        self.tables.append(stage(self.workspace, data, roles, whole))
        return self.tables[-1]

    def table(self, name: str = "data", whole: bool = False) -> Staged:
        """The first input."""
        return self._stage(self.given[name], Roles(*map(self.given.get, Roles._fields)), whole)

    def other(self, name: str) -> Staged:
        """The input "right" or "against". Its columns have the first one's names by default."""
        column, id = (
            self.given[role]
            if self.given[f"{name}_{role}"] is None
            else self.given[f"{name}_{role}"]
            for role in ("column", "id")
        )
        with blaming(f"in {name} (see {name}_column and {name}_id)"):
            return self._stage(self.given[name], Roles(column, id, self.given["within"]))

    def _with_like_ids(self, stored: Staged) -> Staged:
        """duplicate_of is one column. An empty table's ids have no type to speak of."""
        workspace, own = self.workspace, f"SELECT row_id FROM {self.tables[0].view}"
        try:
            workspace.sql(f"SELECT coalesce(({own}), row_id) FROM {stored.view}")
        except duckdb.BinderException:
            both = workspace.sql(f"SELECT ({own}), row_id FROM {stored.view}").types
            if workspace.row(f"SELECT count(*) FROM {stored.view}")[0]:
                raise MinhashError(
                    f"ids must be of one type, got {both[0]} in data and {both[1]} in against; "
                    "convert one, or leave out id and against_id"
                ) from None
            retyped = f"SELECT * REPLACE (NULL::{both[0]} AS row_id) FROM {stored.view}"
            stored.view = workspace.create("VIEW", retyped)
        return stored

    def against(self) -> Staged | None:
        if self.given["against"] is not None:
            return self._with_like_ids(self.other("against"))
        for name in ("against_column", "against_id"):
            if self.given[name] is not None:
                raise MinhashError(f"{name} needs against, got only {name}={self.given[name]!r}")
        return None

    def _zoned(self, result: pa.Table) -> pa.Table:
        """Ids that are times get their own zone back."""
        for i, column in enumerate(result.schema):
            table = self.tables[-1 if column.name == "right_id" else 0]
            if pa.types.is_timestamp(column.type) and table.id_zone:
                kind = pa.timestamp(column.type.unit, table.id_zone)
                result = result.set_column(i, column.name, result[i].cast(kind))
        return result

    def result(self, select: str, columns: str | None = None) -> Any:
        """A query's rows as the kind of the first input. `columns` is a relation's select list."""
        workspace, frame = self.workspace, self.tables[0].frame
        if frame is not None:
            return frame.like(self._zoned(workspace.sql(select).to_arrow_table()))
        # Stored, since a relation runs its query again at every use.
        stored = workspace.create("TABLE", select, lasting=True)
        if columns is None:  # preserve_identifier_case may have changed the names
            names = (identifier(name.lower()) for name in workspace.sql(f"FROM {stored}").columns)
            columns = ", ".join(f"{name} AS {name}" for name in names)
        order = "" if workspace.keeps_order else f" ORDER BY {stored}.rowid ASC"
        return workspace.sql(f"SELECT {columns} FROM {stored}{order}")


@contextmanager
def searching(function: str, given: dict[str, Any]) -> Iterator[Search]:
    """A search on the connection that suits the inputs. Its errors carry the function's name."""
    first = given["data" if "data" in given else "left"]
    inputs = [first, *(given[name] for name in ("right", "against") if given.get(name) is not None)]
    with (
        blaming(function),
        unwrapping(),
        for_relations(inputs) if gives_relation(first) else private() as workspace,
        progress(workspace, function, not given["progress"]),
        workspace.interruptible(),
    ):
        yield Search(workspace, dict(given))
