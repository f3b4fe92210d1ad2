"""Checks of the arguments that are the same for every row."""

from numbers import Real
from typing import Any

import numpy as np

from ..defaults import NGRAMS, TOKENIZERS, Reading
from ..errors import MinhashError
from ..kernels.sets import Sets
from ..kernels.sketch.estimates import MAX_K
from ..kernels.text import forms
from ..kernels.text.tokens import hash_tokens
from ..kernels.text.typed import MAX_NGRAM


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


def flag(name: str, value: Any) -> bool | None:
    if not isinstance(value, bool | np.bool_ | None):
        raise MinhashError(f"{name} must be true or false, got {show(value)}")
    return None if value is None else bool(value)


class Tokenization:
    """How text becomes a set: what the user asked for, over the function's own defaults."""

    def __init__(
        self, tokenizer: Any, ngram: Any, defaults: Reading, normalize: Any = None
    ) -> None:
        if tokenizer is not None and tokenizer not in TOKENIZERS:
            raise MinhashError(
                f"tokenizer must be 'ascii', 'words', 'chars' or 'text', got {show(tokenizer)}"
            )
        self.tokenizer: str = tokenizer or defaults.tokenizer
        self.ngram = NGRAMS.get(self.tokenizer, defaults.ngram)
        if ngram is not None:
            self.ngram = integer("ngram", ngram, 1, MAX_NGRAM)
        self.normalize = defaults.normalize if flag("normalize", normalize) is None else normalize
        asked = {
            f"ngram := {self.ngram}": ngram is not None and self.ngram > 1,
            f"tokenizer := {tokenizer!r}": tokenizer in NGRAMS,
            "normalize := true": normalize,
        }
        self.text_only = [option for option, given in asked.items() if given]

    def check_suits_lists(self) -> None:
        if self.text_only:
            raise MinhashError(
                f"{self.text_only[0]} applies only to text, got a list, "
                "which is always its elements"
            )

    def prepare(self, data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """UTF-8 rows as the tokenizer is to see them."""
        return forms.folded(data, offsets) if self.normalize else (data, offsets)

    def hashes(self, data: np.ndarray, offsets: np.ndarray) -> Sets:
        """The element hashes of UTF-8 rows, in order. Only 'text' gives no repeats."""
        return hash_tokens(*self.prepare(data, offsets), self.tokenizer, self.ngram)
