"""A stored index: the rows that lsh_index gives, and whether they can serve a call."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..columns.arguments import show
from ..errors import MinhashError
from . import layout
from .job import Job
from .results import Page, listed
from .spec import Spec, resolve

FORMAT_VERSION = 1

_FIXED = ("tokenizer", "ngram", "normalize", "signatures", "bands", "rows")  # they make the keys
_REBUILD = "build the index again with lsh_index"


def check_banded(spec: Spec) -> None:
    if spec.recall == 1:
        raise MinhashError(
            "recall must be below 1 with an index, whose band keys can miss a pair, got 1; "
            "lower it, or do without the index"
        )


def settings(job: Job, within: bool) -> str:
    """What an index records of how it was made, less what an empty table cannot show."""
    spec = job.spec
    found: dict[str, Any] = {"format": FORMAT_VERSION, "threshold": spec.threshold}
    found |= {"recall": spec.recall, "signatures": bool(spec.signatures), "within": within}
    if job.rule.layout and (job.length or spec.by_hand or not spec.signatures):
        found |= job.rule.layout._asdict()
    if not spec.signatures:
        found |= {name: getattr(spec.reading, name) for name in ("tokenizer", "ngram", "normalize")}
        found |= {"passage": spec.passage}
        if job.kinds and job.kinds[0].name != "NULL":
            found["elements"] = str(job.kinds[0].element)
    return json.dumps(found)


def entries(job: Job) -> Iterator[Page]:
    """Each row's label beside each of its band keys."""
    (table,) = job.tables
    for batch in table.batches:
        keys = batch.keys()
        yield listed(job.spill, np.tile(table.labels[batch.handles], len(keys)), keys.ravel())


def wanted_keys(job: Job) -> np.ndarray:
    """The band keys of the first table."""
    keys = [batch.keys().ravel() for batch in job.tables[0].batches]
    return np.concatenate([np.empty(0, np.uint32), *keys])


def _stored(texts: list[str | None]) -> dict[str, Any]:
    try:
        first, *others = (json.loads(text or "") for text in texts)
        version = first["format"]
    except ValueError, TypeError, KeyError:
        got = "a table without settings" if texts[0] is None else f"the settings {show(texts[0])}"
        raise MinhashError(f"index must name the rows of lsh_index, got {got}") from None
    for other in others:
        for name in first:  # in the order of `settings`, where a cause comes before its effects
            if first[name] != other.get(name, first[name]):
                raise MinhashError(
                    f"an index must have one set of settings, got {name} {show(first[name])} and "
                    f"{show(other[name])}; {_REBUILD}, and give each append the same options"
                )
        first |= other
    if version != FORMAT_VERSION:
        raise MinhashError(
            f"the index's format must be {FORMAT_VERSION}, got {version}; upgrade duckdb-minhash"
        )
    return first


def resolve_with(index: Mapping[str, Any], given: Mapping[str, Any], removing: bool) -> Spec:
    """The spec of a call, whose options that are left out come from the index.

    `index` has the distinct `settings`, whether the call has `within`, and as text an id that is
    `lacking` or `changed`, if any.
    """
    stored = _stored(index["settings"]) if index.get("settings") else {}
    for name in _FIXED:
        if name in stored and given.get(name) not in (None, stored[name]):
            raise MinhashError(
                f"{name} must be the index's, {show(stored[name])}, got {show(given[name])}; "
                f"leave it out, or {_REBUILD}"
            )
    if stored.get("within") and not index["within"]:
        raise MinhashError(
            "within must be given, as it was to lsh_index, got none; an index cannot store an "
            "expression, so repeat it here"
        )
    spec = resolve(given, removing, stored)
    check_banded(spec)
    if spec.by_hand and stored and ("recall" in given or spec.threshold < stored["threshold"]):
        reached = layout.probability(spec.threshold, *spec.by_hand)
        if reached < spec.recall:
            raise MinhashError(
                f"the index must reach recall {spec.recall:g} at threshold {spec.threshold:g}, got "
                f"one for {stored['threshold']:g} that reaches {reached:.4g}; {_REBUILD} with "
                "these options"
            )
    if index.get("lacking") is not None:
        raise MinhashError(
            f"the index must have every row of its table, got one without id {index['lacking']}; "
            "insert lsh_index of the rows that were added"
        )
    if index.get("changed") is not None:
        raise MinhashError(
            f"source must be what was indexed, got another for id {index['changed']}; give the "
            f"same expression as to lsh_index, or {_REBUILD}"
        )
    return spec
