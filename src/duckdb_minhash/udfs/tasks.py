"""What a table macro can ask for: from its options to a job, and the names of its ids."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from .. import defaults
from ..columns.arguments import integer, show
from ..errors import MinhashError
from ..joins import profile, reports, stored_index
from ..joins.job import Job, Resources
from ..joins.results import Page
from ..joins.spec import resolve
from .declaring import Options

Task = Callable[[Options, Options | None, Resources], tuple[Job, list[str]]]


def given_options(*groups: Options) -> Options:
    """Without those that a macro marks as left out."""
    return {name: x for group in groups for name, x in group.items() if x != "default"}


def _join(report: Callable[[Job], Iterator[Page]], ids: list[str], removing: bool = False) -> Task:
    def task(given: Options, index: Options | None, resources: Resources) -> Any:
        if given.get("index") is not None and given["against"] is None:
            raise MinhashError(
                f"index needs against, the table that it is of, got only {show(given['index'])}"
            )
        if index is None:
            return Job(resolve(given, removing), resources, report), ids
        return Job(stored_index.resolve_with(index, given, removing), resources, report), ids

    return task


def _profile(given: Options, _: Options | None, resources: Resources) -> tuple[Job, list[str]]:
    sample = integer("sample", given.get("sample", defaults.SAMPLE), 2, 1_000_000)
    return Job(resolve(given), resources, functools.partial(profile.profile, sample=sample)), ["id"]


def _index(given: Options, _: Options | None, resources: Resources) -> tuple[Job, list[str]]:
    stored_index.check_banded(spec := resolve(given, removing=True))
    return Job(spec, resources, stored_index.entries), ["id"]


TASKS: dict[str, Task] = {
    "pairs": _join(reports.pairs, ["id"]),
    "join": _join(reports.joined, ["left_id", "right_id"]),
    "clusters": _join(reports.clusters, ["id"]),
    "duplicates": _join(reports.duplicates, ["id", "id in against"], removing=True),
    "profile": _profile,
    "index": _index,
}
