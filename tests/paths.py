"""The ways that a table can take through a join, forced on small tables."""

import contextlib
from unittest import mock

from duckdb_minhash.joins import parts, spill
from duckdb_minhash.kernels.join import postings, search, sieve
from duckdb_minhash.udfs import running

PATHS = {
    "one part": {},
    "rare elements": {"large_bucket": 3},
    "a few parts": {"budget": 45_000},
    "many parts, on disk, in pages": {"budget": 22_000, "large_bucket": 8, "page": 50},
}


@contextlib.contextmanager
def forced(name):
    """Take a path, and check at the end that a table was divided and spilled if it was to be."""
    limits, resources = PATHS[name], running.resources
    changes = [(postings, "LARGE_BUCKET", limits.get("large_bucket", postings.LARGE_BUCKET))]
    changes += [(running, "LARGEST_PART", limits.get("budget", running.LARGEST_PART))]
    if "page" in limits:
        changes += [(search, "PAGE", limits["page"]), (search, "_WAVE", 16), (parts, "_SLICE", 64)]
        changes += [(sieve, "MOST_ELEMENTS", 0), (postings, "_SLICE", 16)]
        changes += [(running, "resources", lambda x: resources(x)._replace(kept_bytes=0))]
    with contextlib.ExitStack() as stack:
        for change in changes:
            stack.enter_context(mock.patch.object(*change))
        divided, mapped = (
            stack.enter_context(mock.patch.object(x, y, autospec=True, side_effect=getattr(x, y)))
            for x, y in ((parts, "_search_divided"), (spill._File, "_mapped"))
        )
        yield
    assert (divided.called, mapped.called) == ("budget" in limits, "page" in limits)
