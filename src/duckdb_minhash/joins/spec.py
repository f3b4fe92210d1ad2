"""A join's options, checked and resolved once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .. import defaults
from ..columns.arguments import Tokenization, flag, fraction, integer, show
from ..errors import MinhashError
from ..kernels import measures
from ..kernels.join import passages
from ..kernels.join.rule import Layout, Rule
from ..kernels.sketch.estimates import MAX_K
from . import layout

MAX_ROWS = 2**31 - 1
MAX_PASSAGE = 1_000_000


@dataclass(frozen=True)
class Spec:
    """What a join is to do. `signatures` is None if the user did not say."""

    threshold: float
    recall: float
    by_hand: Layout | None
    reading: Tokenization
    signatures: bool | None
    passage: int
    top: int | None

    def rule(self, length: int | None = None) -> Rule:
        """`length` is that of the signatures, once one has been seen."""
        k = min(length, MAX_K) if self.signatures and length else MAX_K
        chosen = None
        if self.recall < 1 or self.threshold == 1:  # equal sets share every band
            bands, rows = self.by_hand or (None, None)
            chosen = layout.choose(self.threshold, self.recall, bands, rows, k)
        measure = measures.AGREEMENT if self.signatures else measures.JACCARD
        return Rule(measure, self.threshold, chosen, passages.run(self.passage, self.reading.ngram))


def _passage(given: Any, reading: Tokenization, signatures: bool | None, usual: int) -> int:
    applies = reading.tokenizer == "text" and not signatures
    if given is None:
        return usual if applies else 0
    passage = integer("passage", given, 0, MAX_PASSAGE)
    if not applies:
        got = "signatures" if signatures else show(reading.tokenizer)
        raise MinhashError(f"passage needs the 'text' tokenizer, got {got}; leave passage out")
    reading.text_only.append(f"passage := {passage}")
    return passage


def resolve(
    given: Mapping[str, Any], removing: bool = False, usual: Mapping[str, Any] | None = None
) -> Spec:
    """Check the options that the user gave, and fill in the rest: from `usual`, then the defaults.

    Only `threshold` and `recall` have to be absent to be left out; the others may be None.
    """
    options = {**(usual or {}), **{name: x for name, x in given.items() if x is not None}}
    threshold = given.get("threshold", options.get("threshold", defaults.THRESHOLD))
    recall = given.get("recall", options.get("recall", defaults.RECALL))
    signatures = flag("signatures", options.get("signatures"))
    texts = ("tokenizer", "ngram", "normalize")
    for name in texts if signatures else ():
        if given.get(name) not in (None, False):
            raise MinhashError(
                f"{name} has no meaning with signatures := true, got {show(given[name])}; "
                "pass it to the function that makes the signatures"
            )
    function = defaults.REMOVING if removing else defaults.FINDING
    reading, own = (
        Tokenization(x.get("tokenizer"), x.get("ngram"), function, x.get("normalize"))
        for x in (options, given)
    )
    reading.text_only = own.text_only
    usual_passage = options.get("passage", defaults.PASSAGE) if removing else 0
    by_hand = options.get("bands"), options.get("rows")
    spec = Spec(
        fraction("threshold", threshold),
        fraction("recall", recall),
        None if by_hand == (None, None) else layout.choose(threshold, recall, *by_hand),
        reading,
        signatures,
        _passage(given.get("passage"), reading, signatures, usual_passage),
        None if given.get("top") is None else integer("top", given["top"], 1, MAX_ROWS),
    )
    spec.rule()  # a recall that is out of reach should not wait for the rows
    return spec
