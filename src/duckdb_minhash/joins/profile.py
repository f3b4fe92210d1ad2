"""What a self-join would meet, with its pairs estimated from a sample that is searched exactly."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from ..kernels.join import probe
from ..kernels.mixing import mix_words
from .job import Job
from .parts import matches, shared_buckets
from .reports import searched
from .results import NO_ROWS, Page, listed


def _draw(copies: np.ndarray, sample: int) -> tuple[np.ndarray, np.ndarray]:
    """Some sets, and how many rows each stands for.

    This is priority sampling: a set is drawn with a chance that grows with its copies, and is
    weighted by the inverse. The first set left out fixes the chances.
    """
    uniform = ((mix_words(np.arange(1, copies.size + 1)) >> np.uint64(11)) + 1.0) * 2.0**-53
    priorities = copies / uniform
    cut = np.partition(priorities, -sample - 1)[-sample - 1] if copies.size > sample else 0.0
    drawn = np.flatnonzero(priorities > cut)
    return drawn, np.maximum(copies[drawn], cut)


def profile(job: Job, sample: int) -> Iterator[Page]:
    """One row, with the columns of lsh_profile. It has 0 and NaN where that has NULL."""
    table, own, _ = searched(job)
    largest = min(len(own), 1)
    for found in shared_buckets(table):
        largest = max([largest, *(np.diff(x.offsets).max(initial=0) for x in found)])
        yield NO_ROWS
    copies = np.bincount(own.set_of, minlength=len(own))
    drawn, weights = _draw(copies, sample)
    keys, exact = table.keys(drawn), dataclasses.replace(table.rule, layout=None)
    few = dataclasses.replace(table.only(drawn), rule=exact)
    pairs = met = float((copies * (copies - 1.0)).sum() / 2)  # those of copies are simply counted
    for rows, others, _ in matches(few, probe.ALL):
        products, banded = weights[rows] * weights[others], np.full(rows.size, not len(keys))
        for band in keys:
            banded |= band[rows] == band[others]
        pairs, met = pairs + products.sum(), met + products[banded].sum()
        yield NO_ROWS
    total, filled = job.tables[0].count, own.labels.size
    counts = total, total - filled, filled - len(own), *(table.rule.layout or (0, 0)), largest
    figures = *map(int, counts), round(pairs), met / pairs if pairs else np.nan
    yield listed(job.spill, *(np.array([figure]) for figure in figures))
