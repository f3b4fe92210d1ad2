"""Collapsing copies: rows with equal sets are searched once, as the first of them."""

from functools import cached_property

import numpy as np

from ..kernels import ragged
from ..kernels.join import banding, identity
from ..kernels.join.products import Groups
from .intake import Intake
from .records import Records


class Distinct:
    """The distinct sets of one table, numbered in the order of their first rows' labels.

    Set i is record records[i], of the scope scopes[i], and its first row has the label heads[i].
    `labels` are those of the rows that have a record, ascending, and `set_of` gives their sets.
    """

    def __init__(self, intake: Intake, threads: int) -> None:
        own = Records(intake.batches)
        handles, (checks, keys) = own.handles(), own.identities()
        labels = intake.labels if handles.size == intake.count else intake.labels.take(handles)
        order = ragged.ascending(labels)
        scopes = intake.scopes if intake.scopes is not None and intake.scopes.any() else None
        if scopes is not None:
            keys ^= banding.salts_of(scopes.take(handles))
        self.set_of, firsts = identity.number_equal(keys, checks, order, threads)
        self.labels, self.records = labels.take(order), order.take(firsts)
        self.heads, self.scopes = self.labels.take(firsts), np.zeros(firsts.size, np.int64)
        if scopes is not None:
            self.scopes = scopes.take(handles.take(self.records))

    def __len__(self) -> int:
        return self.heads.size

    @cached_property
    def members(self) -> Groups:
        """The labels of each set's rows, ascending."""
        places, offsets = ragged.group(self.set_of, len(self))
        return Groups(self.labels.take(places), offsets[:-1], offsets[1:])
