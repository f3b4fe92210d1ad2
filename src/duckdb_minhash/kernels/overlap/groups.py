"""One side of a search, as groups of rows that the other side cannot tell apart.

An element that the other side lacks adds only to a row's total. Without those elements, the rows
of a template are equal, like copies, and are searched or indexed once.
"""

from typing import NamedTuple

import numpy as np

from .. import ragged
from ..jit import Index, IndexIn, U, Words, WordsIn, helper, kernel
from ..join.identity import number_equal
from ..mixing import GOLDEN, mix
from ..sets import Sets
from .vocabulary import Vocabulary, in_pieces, may_hold, number_of


class Side(NamedTuple):
    """Rows without repeated elements. Ties go to the earlier row."""

    sets: Sets
    totals: np.ndarray
    scopes: np.ndarray  # only rows of one scope match

    def take(self, rows: np.ndarray) -> Side:
        return Side(self.sets.take(rows), self.totals[rows], self.scopes[rows])


class Groups(NamedTuple):
    """In order of scope, total and first row. Group g's rows are members[heads[g] : stops[g]]."""

    elements: Words
    starts: Index
    ends: Index
    totals: Index
    scopes: Index
    firsts: Index
    members: Index  # ascending in each group
    heads: Index  # linking moves it past the rows that are taken
    stops: Index

    @property
    def sets(self) -> Sets:
        return Sets(self.elements, self.starts, self.ends)


@helper
def is_spent(groups: Groups, group: int) -> bool:
    return groups.heads[U(group)] == groups.stops[U(group)]


@kernel
def _narrow(
    elements: WordsIn,
    starts: IndexIn,
    ends: IndexIn,
    known: Vocabulary,
    least: int,
    out: Words,
    n: int,
    new_starts: Index,
    new_ends: Index,
) -> None:
    for row in range(starts.size):
        new_starts[row] = sifted = n
        for i in range(starts[row], ends[row]):
            out[U(sifted)] = elements[U(i)]
            sifted += may_hold(known, elements[U(i)])
        for i in range(n, sifted):
            found = number_of(known, out, i, new_starts[row], sifted)
            out[U(n)] = out[U(i)]
            if least > 1 and found >= 0:
                n += known.offsets[U(found + 1)] - known.offsets[U(found)] >= least
            else:
                n += found >= 0
        new_ends[row] = n


def narrow(sets: Sets, known: Vocabulary, threads: int, least: int = 1) -> Sets:
    """Each set's elements that are in `least` or more of the vocabulary's sets."""
    room = ragged.offsets_of(sets.sizes)
    out = np.empty(room[-1], np.uint64)
    starts, ends = np.empty((2, sets.starts.size), np.int64)

    def work(rows: slice) -> None:
        _narrow(*sets.take(rows), known, least, out, room[rows.start], starts[rows], ends[rows])

    in_pieces(work, sets, threads)
    return Sets(out, starts, ends)


@kernel
def _identify(
    elements: WordsIn, starts: IndexIn, ends: IndexIn, totals: IndexIn, scopes: IndexIn, out: Words
) -> None:
    for row in range(starts.size):
        key = mix(mix(U(totals[row]) + GOLDEN) + U(scopes[row]))
        for i in range(starts[row], ends[row]):
            key += elements[U(i)]
        out[row] = mix(key)


def group(side: Side, other: Vocabulary | None, threads: int, least: int = 1) -> Groups:
    """The groups of the rows that have elements of `other`, as for `narrow`, or that have any."""
    sets = narrow(side.sets, other, threads, least) if other else side.sets
    keys = np.empty(sets.starts.size, np.uint64)

    def identify(rows: slice) -> None:
        _identify(*sets.take(rows), side.totals[rows], side.scopes[rows], keys[rows])

    in_pieces(identify, sets, threads)
    rows = np.flatnonzero(sets.sizes)
    numbers, firsts = number_equal(keys, keys, rows, threads)
    members, offsets = ragged.group(numbers, firsts.size)
    firsts = rows[firsts]
    order = ragged.ascending(side.totals[firsts])
    if side.scopes.any():
        order = order[ragged.ascending(side.scopes[firsts[order]])]
    firsts = firsts[order]
    return Groups(
        np.require(sets.elements, requirements="W"),
        sets.starts[firsts],
        sets.ends[firsts],
        side.totals[firsts],
        side.scopes[firsts],
        firsts,
        rows[members],
        offsets[order],
        offsets[order + 1],
    )
