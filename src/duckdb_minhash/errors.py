"""The one error that bad input raises, and how it gets the name of the user's function."""

from collections.abc import Iterator
from contextlib import contextmanager


class MinhashError(ValueError):
    """Bad input. The message gives the function, the rule and the value."""


@contextmanager
def blaming(function: str) -> Iterator[None]:
    """Put the name of the function that the user called before a MinhashError's message."""
    try:
        yield
    except MinhashError as error:
        raise MinhashError(f"{function}: {error}") from None
