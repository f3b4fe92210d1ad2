"""The peers, each called in the fastest way that we know. Imports wait until a peer is used."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from duckdb_minhash.columns import arrays
from duckdb_minhash.kernels import ragged
from duckdb_minhash.kernels.text import tokens

from .harness import best

DAFT_HASHES = ["xxhash3_64", "xxhash64", "xxhash32", "murmurhash3"]


def token_lists(texts, tokenizer):
    """Every occurrence of our tokens, so that a peer is asked about the same sets."""
    data, spans, firsts = tokens.tokenize(*arrays.strings(arrays.plain(texts)), tokenizer, 1)
    starts, ends = spans[: firsts[-1]].view(np.uint32).reshape(-1, 2).T.astype(np.int64, order="C")
    return arrays.from_items(arrays.from_bytes(*ragged.pack(data, starts, ends), text=True), firsts)


def spaced(texts):
    """The texts as 'words' tokens with a space between. Gaoya would split at an underscore."""
    return pc.replace_substring(
        pc.binary_join(token_lists(texts, "words"), " "), "_", "ǂ"
    ).to_pylist()


def daft_seconds(texts, ngram=1, k=128):
    import daft

    frame = daft.from_arrow(pa.table({"body": texts})).collect()

    def seconds(name):
        column = daft.functions.minhash(
            frame["body"], num_hashes=k, ngram_size=ngram, hash_function=name
        )
        return best(lambda: frame.select(column).collect(), repeats=3, patience=1)

    return min(map(seconds, DAFT_HASHES))


def rensa_signatures(lists):
    from rensa import RMinHash

    return RMinHash.digest_matrix_from_token_sets(lists, 128, 42)


def fastsketch_signatures(lists):
    from FastSketchLSH import FastSimilaritySketch

    return FastSimilaritySketch(128).batch(lists)


def datasketch_signatures(lists):
    from datasketch import MinHash

    return MinHash.bulk(([token.encode() for token in row] for row in lists), num_perm=128)


def minhashlib_signatures(texts, ngram=3):
    from minhashlib import MinHash

    sketcher = MinHash(k=ngram, num_perm=128)
    return [sketcher.signature(text.ljust(ngram)) for text in texts]


# From texts to each row's list of similar rows.


def rensa_neighbours(texts):
    from rensa import RMinHash, RMinHashLSH

    sketches = RMinHash.from_token_sets([text.split() for text in texts], 128, 42)
    index = RMinHashLSH(0.8, 128, 16)
    index.insert_many(sketches)
    return index.query_all(sketches)


def gaoya_neighbours(texts):
    from gaoya.minhash import MinHashStringIndex

    index = MinHashStringIndex(32, 0.8, 18, 6, analyzer="word", id_container="vec")
    index.par_bulk_insert_docs(list(range(len(texts))), texts)
    return index.par_bulk_query(texts)


def fastsketch_neighbours(texts):
    from FastSketchLSH import LSH

    sketches = fastsketch_signatures([text.split() or [""] for text in texts])
    index = LSH(128, 16)
    index.insert(sketches)
    return index.query(sketches)


def _index_then_query(index, sketches):
    for key, sketch in enumerate(sketches):
        index.insert(key, sketch)
    return [index.query(sketch) for sketch in sketches]


def datasketch_neighbours(texts):
    from datasketch import MinHashLSH

    return _index_then_query(MinHashLSH(0.8, 128), datasketch_signatures(map(str.split, texts)))


def minhashlib_neighbours(texts):
    """It has character shingles only, so its sets are not the ones that it is scored on."""
    from minhashlib import MinHashLSH

    return _index_then_query(MinHashLSH(0.8, 128), minhashlib_signatures(texts))


def datasketch_dedup(texts):
    from datasketch import MinHashLSH

    index, kept = MinHashLSH(0.8, 128), []
    rows = map(str.split, texts)
    shingles = ([" ".join(row[i : i + 5]) for i in range(max(len(row) - 4, 1))] for row in rows)
    for key, sketch in enumerate(datasketch_signatures(shingles)):
        if not index.query(sketch):
            index.insert(key, sketch)
            kept.append(key)
    return kept
