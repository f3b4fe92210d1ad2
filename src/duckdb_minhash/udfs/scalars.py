"""The UDFs behind the scalar and aggregate functions."""

import numpy as np
import pyarrow as pa

from ..columns import arguments, arrays, encoding, signatures, sketches, sql_types
from ..columns.arguments import Tokenization
from ..columns.sources import Source
from ..defaults import FINDING, PUBLISHED, Reading
from ..errors import MinhashError
from ..joins import layout
from ..joins.spec import resolve
from .declaring import Options, udf
from .tasks import given_options


def _tokenization(options: Options, defaults: Reading = PUBLISHED) -> Tokenization:
    return Tokenization(options.get("tokenizer"), options.get("ngram"), defaults)


@udf("_minhash_fits", "BOOLEAN")
def fits(sizes: pa.Array, _: Options) -> pa.Array:
    """True, or an error if a text of one of these sizes would be refused."""
    encoding.check_size(arrays.numbers(sizes, np.int64)[arrays.valid(sizes)].max(initial=0))
    return arrays.from_flags(np.ones(len(sizes), bool))


@udf("_minhash_refuse", "INTEGER")
def refuse(messages: pa.Array, _: Options) -> pa.Array:
    """In place of error(), which is volatile; see _lsh_new_job."""
    raise MinhashError(messages[0].as_py())


@udf("_minhash_sign", "BIGINT[]")
def sign(source: pa.Array, options: Options) -> pa.Array:
    k = arguments.signature_length(options["k"])
    rows = Source(source, sql_types.parse(options["type"]), _tokenization(options))
    return sketches.minhash(rows, k, options["threads"])


@udf("_minhash_tokens", "VARCHAR[]")
def tokens(text: pa.Array, options: Options) -> pa.Array:
    kind = sql_types.parse(options["type"])
    return sketches.token_lists(text, kind, _tokenization(options), options["threads"])


@udf("_minhash_normalize", "VARCHAR")
def normalize(text: pa.Array, options: Options) -> pa.Array:
    return sketches.normalized(text, sql_types.parse(options["type"]), options["threads"])


@udf("_minhash_compare_sets", "DOUBLE")
def compare_sets(a: pa.Array, b: pa.Array, options: Options) -> pa.Array:
    how = _tokenization(options, FINDING)
    one, other = (
        Source(x, sql_types.parse(options[key]), how) for x, key in ((a, "type"), (b, "other_type"))
    )
    return sketches.exact_similarity(one, other, options["containment"], options["threads"])


@udf("_minhash_similarity", "DOUBLE")
def similarity(a: pa.Array, b: pa.Array, _: Options) -> pa.Array:
    return signatures.similarity(a, b)


@udf("_minhash_bands", "BIGINT[]")
def bands(signature: pa.Array, options: Options) -> pa.Array:
    if options["bands"] is None:
        return pa.nulls(len(signature), pa.list_(pa.int64()))
    return signatures.bands(signature, options["bands"], options["rows"])


@udf("_minhash_merge", "BIGINT[]")
def merge(a: pa.Array, b: pa.Array, _: Options) -> pa.Array:
    return signatures.merge(a, b)


@udf("_minhash_merge_groups", "BIGINT[]")
def merge_groups(groups: pa.Array, _: Options) -> pa.Array:
    return signatures.merge_groups(groups)


@udf("_minhash_cardinality", "DOUBLE")
def cardinality(signature: pa.Array, _: Options) -> pa.Array:
    return signatures.cardinality(signature)


@udf("_minhash_probability", "DOUBLE")
def probability(similarity: pa.Array, bands: pa.Array, rows: pa.Array, _: Options) -> pa.Array:
    columns = (similarity, bands, rows)
    present = np.all([arrays.valid(column) for column in columns], axis=0)
    s, b, r = (np.where(present, arrays.numbers(column, np.float64), 1) for column in columns)
    if (wrong := s[~((s >= 0) & (s <= 1))]).size:
        raise MinhashError(f"similarity must be between 0 and 1, got {wrong[0]:g}")
    for name, values in (("bands", b), ("rows", r)):
        if (wrong := values[~(values >= 1) | (values != np.floor(values))]).size:
            raise MinhashError(f"{name} must be a positive integer, got {wrong[0]:g}")
    return arrays.from_numbers(layout.probability(s, b, r), present)


@udf("_minhash_plan", "STRUCT(bands INTEGER, rows INTEGER)")
def plan(anchor: pa.Array, options: Options) -> pa.Array:
    """NULL for an exact join."""
    chosen = resolve(given_options(options)).rule().layout
    present = np.full(len(anchor), chosen is not None)
    bands, rows = (np.full(len(anchor), x, np.int32) for x in chosen or (0, 0))
    return arrays.from_fields(
        bands=arrays.from_numbers(bands, present), rows=arrays.from_numbers(rows, present)
    )
