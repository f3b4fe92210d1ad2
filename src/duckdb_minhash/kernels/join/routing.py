"""Dividing rows into parts that fit in memory, so that every bucket lies whole in some part.

A component of rows linked by buckets goes to one part where it can: such a part is closed, and
its answers are final. A component that is too heavy is dealt out bucket by bucket to open parts,
and a row goes once to each part that has a bucket of its.
"""

from typing import NamedTuple

import numpy as np

from ..buckets import Buckets
from ..jit import BytesIn, Index, IndexIn, IntsIn, Signed, kernel
from . import graph

# The large buckets of one template overlap almost wholly. A part may outgrow the budget by this
# factor of its largest bucket, which must fit anyway, so that the template is sent only once.
_OVERLAP = 5
_CLOSED_PARTS = 8  # to a budget: small parts suit the cache, and spread over threads


class Routes(NamedTuple):
    """Row rows[i] goes to parts[i], for the bands[offsets[i] : offsets[i + 1]]; none if closed."""

    rows: np.ndarray
    parts: np.ndarray
    bands: np.ndarray
    offsets: np.ndarray


@kernel
def _weigh(rows: IntsIn, offsets: IndexIn, weights: IndexIn, out: Index) -> None:
    for bucket in range(out.size):
        out[bucket] = 0
        for i in range(offsets[bucket], offsets[bucket + 1]):
            out[bucket] += weights[rows[i]]


@kernel
def _deal(
    rows: IntsIn,
    offsets: IndexIn,
    bands: BytesIn,
    order: IndexIn,
    weights: IndexIn,
    limits: IndexIn,
    latest: Index,
    visits: Index,
) -> None:
    """Fill parts with buckets in `order`. A visit is a part, a row and a band, in one number."""
    part, load, limit, count = 0, 0, 0, 0
    for n in range(order.size):
        members = rows[offsets[order[n]] : offsets[order[n] + 1]]
        added = 0
        for row in members:
            added += weights[row] * (latest[row] != part)
        if load + added > max(limit, limits[order[n]]):
            part, load, limit = part + 1, 0, 0
        limit = max(limit, limits[order[n]])
        for row in members:
            load += weights[row] * (latest[row] != part)
            latest[row] = part
            visits[count] = part << 40 | Signed(row) << 8 | bands[order[n]]
            count += 1


def _open_routes(
    buckets: Buckets, bands: np.ndarray, chosen: np.ndarray, weights: np.ndarray, limits: np.ndarray
) -> Routes:
    rows, offsets = buckets
    places = graph.line_up(rows, offsets, weights.size)  # so that a row's buckets come together
    order = chosen[np.argsort(places[rows[offsets[chosen]]], kind="stable")]
    visits = np.empty(np.diff(offsets)[chosen].sum(), np.int64)
    _deal(rows, offsets, bands, order, weights, limits, np.full(weights.size, -1), visits)
    visits.sort()
    own_bands = visits.astype(np.uint8)
    visits >>= 8
    firsts = np.flatnonzero(np.append(visits.size > 0, visits[1:] != visits[:-1]))
    visits = visits[firsts]
    return Routes(visits & 0xFFFFFFFF, visits >> 32, own_bands, np.append(firsts, own_bands.size))


def route(buckets: Buckets, bands: np.ndarray | None, weights: np.ndarray, budget: int) -> Routes:
    """Where each row of a bucket goes. Without the buckets' `bands`, every part is closed."""
    roots = graph.components(*buckets, weights.size)
    linked = np.zeros(weights.size, bool)
    linked[buckets.rows] = True
    rows = np.flatnonzero(linked)
    loads = np.bincount(roots[rows], weights[rows], weights.size).astype(np.int64)
    heavy = np.zeros(weights.size, bool)
    opened = Routes(rows[:0], rows[:0], np.empty(0, np.uint8), np.zeros(1, np.int64))
    if bands is not None and loads.max(initial=0) > budget:
        limits = np.empty(bands.size, np.int64)
        _weigh(*buckets, weights, limits)
        limits = np.maximum(_OVERLAP * limits, budget)
        owners = roots[buckets.rows[buckets.offsets[:-1]]]
        heavy = loads > budget
        heavy[owners[limits >= loads[owners]]] = False
        opened = _open_routes(buckets, bands, np.flatnonzero(heavy[owners]), weights, limits)
    rows = rows[~heavy[roots[rows]]]
    loads[heavy] = 0
    parts = (np.cumsum(loads) - loads)[roots[rows]] // (budget // _CLOSED_PARTS + 1)
    return Routes(
        np.concatenate([rows, opened.rows]),
        np.concatenate([parts, opened.parts + parts.max(initial=0) + 1]),
        opened.bands,
        np.concatenate([np.zeros(rows.size, np.int64), opened.offsets]),
    )
