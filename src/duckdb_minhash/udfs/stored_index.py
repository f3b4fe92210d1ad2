"""The UDFs behind sql/index.sql."""

import numpy as np
import pyarrow as pa

from ..columns import arrays
from ..columns.encoding import encoded
from ..joins import stored_index
from .running import Running
from .stages import job_udf


@job_udf("_lsh_settings", "VARCHAR")
def settings(found: Running, within: pa.Array) -> pa.Array:
    text = stored_index.settings(found.job, bool(within[0].as_py()))
    return arrays.from_bytes(*encoded(text), text=True)


@job_udf("_lsh_wanted_keys", "UINTEGER[]")
def wanted_keys(found: Running) -> pa.Array:
    keys = stored_index.wanted_keys(found.job)
    return arrays.from_items(arrays.from_numbers(keys), np.array([0, keys.size]))
