"""The one error that bad input raises, and how it reaches the user through any interface."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

Interface = Literal["sql", "python", "command"]


class Advice(NamedTuple):
    """What to do about an error, as each interface would write it."""

    sql: str
    python: str
    command: str


class MinhashError(ValueError):
    """Bad input. The message gives the function, the rule and the value, then any advice."""

    def __init__(
        self,
        cause: str,
        advice: Advice | None = None,
        function: str | None = None,
        interface: Interface = "python",
    ) -> None:
        self.cause, self.advice, self.function = cause, advice, function
        self.interface = interface
        message = f"{cause}; {getattr(advice, interface)}" if advice else cause
        super().__init__(f"{function}: {message}" if function else message)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.cause, self.advice, self.function, self.interface)

    def worded(self, function: str | None, interface: Interface) -> MinhashError:
        """The same error, as one of another function or interface."""
        return MinhashError(self.cause, self.advice, function, interface)


@contextmanager
def blaming(function: str, interface: Interface = "python") -> Iterator[None]:
    """Put the name of the function that the user called before a MinhashError's message."""
    try:
        yield
    except MinhashError as error:
        inner = f"{function}: {error.function}" if error.function else function
        raise error.worded(inner, interface) from None


# DuckDB keeps only the text of an error from a UDF, so the latest ones wait here for their caller.
_in_queries: deque[MinhashError] = deque(maxlen=256)


def remember(error: MinhashError) -> None:
    """Keep an error that is about to leave a UDF, without the data that its traceback holds."""
    _in_queries.append(error.worded(error.function, error.interface))


def recall(failure: Exception) -> MinhashError | None:
    """The error that made a query fail, if it was one of ours."""
    text = str(failure)
    return next((error for error in reversed(_in_queries.copy()) if str(error) in text), None)
