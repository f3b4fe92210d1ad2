"""Checks of the arguments that are the same for every row."""

from numbers import Real
from typing import Any

from ..errors import MinhashError
from ..kernels.sketch.estimates import MAX_K
from ..kernels.text.tokens import TOKENIZERS

MAX_NGRAM = 64


def show(value: Any) -> str:
    """A value as a SQL user would write it."""
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "true", False: "false"}[value]
    return repr(value) if isinstance(value, str) else str(value)


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def integer(name: str, value: Any, low: int, high: int) -> int:
    """`value` as an int. A whole float passes, since 256 / 2 is one in SQL."""
    if not is_number(value) or value % 1 != 0:
        raise MinhashError(f"{name} must be an integer between {low} and {high}, got {show(value)}")
    if not low <= value <= high:
        raise MinhashError(f"{name} must be between {low} and {high}, got {show(value)}")
    return int(value)


def signature_length(value: Any, name: str = "k") -> int:
    return integer(name, value, 1, MAX_K)


def fraction(name: str, value: Any) -> float:
    if not (is_number(value) and 0 < value <= 1):
        percent = is_number(value) and 1 < value <= 100
        hint = f"; for {value:g}%, write {value / 100:g}" if percent else ""
        raise MinhashError(f"{name} must be above 0 and at most 1, got {show(value)}{hint}")
    return float(value)


class Tokenization:
    """How text becomes a set: what the user asked for, over the function's own defaults."""

    def __init__(self, tokenizer: Any, ngram: Any, defaults: tuple[str, int]) -> None:
        if tokenizer is not None and tokenizer not in TOKENIZERS:
            raise MinhashError(
                f"tokenizer must be 'ascii', 'words' or 'chars', got {show(tokenizer)}"
            )
        self.tokenizer: str = tokenizer or defaults[0]
        self.ngram = 3 if tokenizer == "chars" else defaults[1]
        self._text_only = "tokenizer := 'chars'" if tokenizer == "chars" else ""
        if ngram is not None:
            self.ngram = integer("ngram", ngram, 1, MAX_NGRAM)
            if self.ngram > 1:
                self._text_only = f"ngram := {self.ngram}"

    def check_suits_lists(self) -> None:
        if self._text_only:
            raise MinhashError(
                f"{self._text_only} applies only to text, got a list, which is always its elements"
            )


PUBLISHED = ("ascii", 1)
FINDING = ("words", 1)
REMOVING = ("words", 2)
