"""Files as a staged input."""

from ..queries import ranking
from ..queries.staging import RANKS, Roles, Staged, aliases, locate, staged
from ..queries.workspace import Workspace
from .reading import Files


def stage_files(workspace: Workspace, files: Files, roles: Roles, whole: bool = False) -> Staged:
    """The files are read once, into a table: every column if `whole`."""
    with files.explaining():
        names = files.columns(workspace)
        located = locate(roles, names, files.hint(names))
        chosen = ", ".join(f"#{i + 1} AS {c}" for i, c in aliases(located, names, whole).items())
        stored = workspace.create("TABLE", f"SELECT {chosen} FROM {files.reader()}")
        files.check_stored(workspace, stored, names)

    def read_text(role: str, i: int) -> str:
        if role in RANKS and files.format != "parquet":
            return ranking.as_rank(workspace, stored, f"c{i}", names[i])
        if role == "id" and files.is_delimited:
            return ranking.as_id(workspace, stored, f"c{i}")
        return f"c{i}"

    return staged(workspace, stored, names, located, read_text=read_text)
