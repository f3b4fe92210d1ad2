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
        self.labels, order = intake.labels.take(handles), np.arange(handles.size)
        if (self.labels[1:] < self.labels[:-1]).any():
            order = ragged.ascending(self.labels)
            self.labels, keys, checks = (x.take(order) for x in (self.labels, keys, checks))
        scopes = np.zeros(order.size, np.int64)
        if intake.scopes is not None:
            scopes = intake.scopes[handles[order]]
            keys ^= banding.salts_of(scopes)
        self.set_of, firsts = identity.number_equal(keys, checks, threads)
        self.records, self.scopes, self.heads = (
            x.take(firsts) for x in (order, scopes, self.labels)
        )

    def __len__(self) -> int:
        return self.heads.size

    @cached_property
    def members(self) -> Groups:
        """The labels of each set's rows, ascending."""
        places, offsets = ragged.group(self.set_of, len(self))
        return Groups(self.labels.take(places), offsets[:-1], offsets[1:])
