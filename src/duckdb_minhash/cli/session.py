"""What every command works with: its arguments, a connection, and outputs that appear together."""

from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

from ..files.reading import Files
from ..queries.progress import progress
from ..queries.workspace import Workspace
from .output import Output
from .parser import Arguments

_MACRO_OPTIONS = (
    "threshold recall bands rows tokenizer ngram normalize passage signatures top measure"
)


class _Passing(Workspace):
    """A pass over files takes many queries or none, so its progress is that of the files."""

    def __init__(self, connection: Any, files: Files) -> None:
        super().__init__(connection)
        self._files = files
        files.shares_read.clear()

    def share_done(self) -> float | None:
        shares = list(self._files.shares_read.values())
        return sum(shares) / len(self._files.paths) if shares else super().share_done()


class Session:
    def __init__(self, given: Arguments, connection: Any, scratch: Path) -> None:
        self.given, self.connection, self.scratch = given, connection, scratch
        self.workspace = Workspace(connection)
        self.pending = ExitStack()  # closing it gives the outputs their names
        self._outputs: list[Output] = []

    @property
    def options(self) -> dict[str, Any]:
        """The macros' named options that were given."""
        values = {name: getattr(self.given, name) for name in _MACRO_OPTIONS.split()}
        return {name: value for name, value in values.items() if value is not None}

    def output(self, path: str | None, to: str | None = None) -> Output:
        self._outputs.append(Output(self.connection, path, to, self.scratch, self.pending))
        return self._outputs[-1]

    def progress(self, label: str, files: Files | None = None) -> AbstractContextManager[None]:
        watched = _Passing(self.connection, files) if files else self.workspace
        return progress(watched, label, self.given.quiet)

    def show(self) -> None:
        for output in self._outputs:
            output.show()
