"""What the set_* macros ask for."""

from collections.abc import Callable, Iterator

from ..columns import sql_types
from ..joins import set_jobs, set_spec
from ..joins.job import Job, Resources
from ..joins.results import Page
from .declaring import Options
from .tasks import TASKS, Task

_TWO_IDS = ["left_id", "right_id"]


def _kinds(given: Options) -> list[sql_types.SqlType]:
    return [sql_types.parse(name) for name in given.get("types", [])]


def _search(usual: set_spec.Usual, report: Callable[[Job], Iterator[Page]], ids: list[str]) -> Task:
    def task(given: Options, _: Options | None, resources: Resources) -> tuple[Job, list[str]]:
        spec = set_spec.resolve(given, usual, _kinds(given))
        return set_jobs.SetJob(spec, resources, report), ids

    return task


def _contained(given: Options, _: Options | None, resources: Resources) -> tuple[Job, list[str]]:
    kinds = _kinds(given)
    spec = set_spec.resolve(given, set_spec.CONTAINED, kinds)
    return set_jobs.ContainedJob(spec, resources, kinds[1]), _TWO_IDS


TASKS.update(
    nearest=_search(set_spec.NEAREST, set_jobs.nearest, _TWO_IDS),
    neighbors=_search(set_spec.NEIGHBORS, set_jobs.neighbors, ["id"]),
    link=_search(set_spec.LINK, set_jobs.links, _TWO_IDS),
    contained=_contained,
)
