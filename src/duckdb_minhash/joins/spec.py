"""The options of a join, checked; and the slips that only its input can reveal."""

from dataclasses import dataclass
from typing import Any

from ..columns.arguments import Tokenization, integer, show
from ..columns.signatures import check_lengths
from ..columns.sql_types import SqlType, check_comparable
from ..defaults import FINDING, Reading
from ..errors import Advice, MinhashError
from ..kernels.join.banding import Rule
from ..kernels.sketch.estimates import MAX_K
from . import layout

REMOVING = Reading("words", 2)
MAX_ROWS = 2**31 - 1


@dataclass(frozen=True)
class JoinOptions:
    """As the user gave them; None where they gave nothing."""

    threshold: Any = 0.8
    recall: Any = 0.99
    bands: Any = None
    rows: Any = None
    tokenizer: Any = None
    ngram: Any = None
    signatures: Any = None
    top: Any = None
    removing: bool = False

    def tokenization(self) -> Tokenization:
        if not isinstance(self.signatures, bool | None):
            raise MinhashError(f"signatures must be true or false, got {show(self.signatures)}")
        for name, value in (("tokenizer", self.tokenizer), ("ngram", self.ngram)):
            if self.signatures and value is not None:
                raise MinhashError(
                    f"{name} has no meaning with signatures := true, got {show(value)}; "
                    "pass it to the function that makes the signatures"
                )
        return Tokenization(self.tokenizer, self.ngram, REMOVING if self.removing else FINDING)

    def rule(self, size: int | None = None) -> Rule:
        """Check every option. `size` is that of any row's set, which for signatures is their k."""
        self.tokenization()
        if self.top is not None:
            integer("top", self.top, 1, MAX_ROWS)
        k = min(size, MAX_K) if self.signatures and size else MAX_K
        bands, rows = layout.choose(self.threshold, self.recall, self.bands, self.rows, k)
        return Rule(float(self.threshold), bands, rows, bool(self.signatures))

    def check_lists(self, shortest: int | None, longest: int | None, wide: int | None) -> None:
        """Take a BIGINT[] source's lengths, and how many more of its values are huge than not."""
        if shortest is None:
            return
        if self.signatures:
            check_lengths(shortest, longest)
        elif self.signatures is None and shortest == longest and wide is not None and wide > 0:
            raise MinhashError(
                f"source looks like signatures (lists of {longest} huge BIGINTs)",
                Advice(
                    *(
                        f"write {yes} if it is, or {no} if the lists are sets"
                        for yes, no in (
                            ("signatures := true", "signatures := false"),
                            ("signatures=True", "signatures=False"),
                            ("--signatures", "--no-signatures"),
                        )
                    )
                ),
            )

    def check_two_sources(self, a: SqlType, b: SqlType, a_length: Any, b_length: Any) -> None:
        if not self.signatures:
            check_comparable(a, b)
        elif a_length and b_length:
            check_lengths(a_length, b_length)
