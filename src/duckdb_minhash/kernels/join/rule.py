"""What makes two rows a match.

It depends on those two rows alone, which is why no result depends on how rows are divided among
parts, threads or machines.
"""

from dataclasses import dataclass
from typing import NamedTuple


class Layout(NamedTuple):
    bands: int
    rows: int  # positions in a band

    @property
    def k(self) -> int:
        return self.bands * self.rows


@dataclass(frozen=True)
class Rule:
    """A row matches an earlier one of its scope if all three conditions hold."""

    measure: int
    threshold: float  # their score reaches it
    layout: Layout | None  # they share a band; an exact join has none
    run: int = 0  # if above 0, the earlier lacks no such run of a text's windows

    @property
    def bands(self) -> int:
        return self.layout.bands if self.layout else 0
