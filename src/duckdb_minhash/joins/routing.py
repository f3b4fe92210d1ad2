"""What every engine needs to divide a table: the memory that sets take, and who may meet whom."""

import numpy as np

from ..kernels import ragged
from ..kernels.join import banding, prefixes
from ..kernels.join.rule import Rule
from ..kernels.sets import Sets

SAMPLE = 1 << 21  # elements that are counted to order those of an exact join


def weight(elements: np.ndarray | int, sets: int, rule: Rule) -> np.ndarray | int:
    """The bytes that a search takes: for the sets, for lists by prefix, and for those by band."""
    return elements * int(9 + 48 * (1 - rule.threshold)) + sets * (12 * rule.bands + 128)


def key_count(elements: int, sets: int, rule: Rule) -> int:
    """At most how many routing keys these sets have."""
    return sets * rule.bands if rule.layout else int(elements * (1 - rule.threshold)) + sets


def order_of(sample: Sets) -> np.ndarray:
    """What `keys_of` needs in an exact join. Any sample will do, if all calls get the same."""
    return prefixes.sampled_counts(sample)


def by_band(keys: np.ndarray, scopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`keys_of`, from a matrix of band keys of any width."""
    bands = np.arange(len(keys), dtype=np.int64)[:, None]
    salted = banding.salts_of(keys ^ banding.salts_of(bands)) ^ banding.salts_of(scopes)
    return salted.ravel(), np.tile(np.arange(scopes.size, dtype=np.int32), len(keys))


def keys_of(
    sets: Sets, scopes: np.ndarray, rule: Rule, order: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Uniform 64-bit keys, and the set that has each. Two sets that match have one in common."""
    if order is None:
        return by_band(banding.wide_keys(sets, rule), scopes)
    tokens, owners, _ = prefixes.prefixes(sets, rule, order)
    return banding.salts_of(tokens) ^ banding.salts_of(scopes)[owners], owners


def by_slice(keys: np.ndarray, slices: int) -> tuple[np.ndarray, np.ndarray]:
    """The keys' positions, ordered by the slice that each falls in; and each slice's offset."""
    return ragged.group((keys.view(np.int64) & 0xFFFFFFFF) * slices >> 32, slices)


def bucket_keys(keys: np.ndarray) -> np.ndarray:
    """The half of each key that did not choose its slice."""
    return (keys >> np.uint64(32)).astype(np.uint32)
