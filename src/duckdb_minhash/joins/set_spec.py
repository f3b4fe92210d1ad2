"""The options of an exact search, checked and resolved once."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import defaults
from ..columns.arguments import Tokenization, fraction, integer, show
from ..columns.sql_types import SqlType
from ..errors import Advice, MinhashError
from ..kernels.join.rule import Rule
from ..kernels.measures import CONTAINMENT, COSINE, JACCARD
from . import checks
from .spec import MAX_ROWS, Spec

_MEASURES = dict(zip(defaults.MEASURES, (JACCARD, COSINE), strict=True))
_SETS_ONLY = Advice(
    "pass what they were made from; or if the lists are sets, cast them, as in x::HUGEINT[]",
    *["give the column that they were made from; or if the lists are sets, make them text"] * 2,
)


class Usual(NamedTuple):
    """One search's defaults. It has no option for a `top` or `measure` that is None."""

    reading: defaults.Reading
    threshold: float | None
    top: int | None
    measure: str | None


NEAREST = Usual(defaults.FINDING, None, defaults.NEAREST_TOP, defaults.NEAREST_MEASURE)
NEIGHBORS = NEAREST._replace(top=defaults.NEIGHBORS_TOP)
LINK = Usual(defaults.LINKING, defaults.LINK_THRESHOLD, None, defaults.LINK_MEASURE)
CONTAINED = Usual(defaults.CONTAINING, defaults.CONTAINED_THRESHOLD, None, None)


@dataclass(frozen=True)
class SetSpec(Spec):
    """`threshold` is 0 if there is none."""

    measure: int

    def rule(self, length: int | None = None) -> Rule:
        """It has no layout, so that records get no band keys."""
        return Rule(self.measure, self.threshold, None)


def _measure(name: Any) -> int:
    if name not in defaults.MEASURES:
        choices = " or ".join(map(repr, defaults.MEASURES))
        raise MinhashError(f"measure must be {choices}, got {show(name)}")
    return _MEASURES[name]


def resolve(given: Mapping[str, Any], usual: Usual, kinds: list[SqlType]) -> SetSpec:
    """Check the options that the user gave, and fill in the rest. `kinds` are the sources' types.

    A list has no runs of words or characters, so a text that meets one is read as single words.
    """
    reading = defaults.FINDING if any(kind.name == "LIST" for kind in kinds) else usual.reading
    threshold = given.get("threshold", usual.threshold)
    unlimited = threshold is None and usual.threshold is None
    return SetSpec(
        threshold=0.0 if unlimited else fraction("threshold", threshold),
        recall=1.0,
        by_hand=None,
        reading=Tokenization(
            given.get("tokenizer"), given.get("ngram"), reading, given.get("normalize")
        ),
        signatures=None,
        passage=0,
        top=integer("top", given.get("top", usual.top), 1, MAX_ROWS) if usual.top else None,
        measure=_measure(given.get("measure", usual.measure)) if usual.measure else CONTAINMENT,
    )


@contextmanager
def without_signatures() -> Iterator[None]:
    """Run the joins' checks for a search that has no `signatures` option to advise."""
    try:
        yield
    except MinhashError as error:
        if error.advice is not checks.SAY_WHICH:
            raise
        raise MinhashError(error.cause, _SETS_ONLY) from None
