"""MinHash signatures, LSH joins and safe near-duplicate removal in DuckDB."""

# Lazy, so that `duckdb-minhash --help` does not wait for Numba and DuckDB.
lazy from .errors import MinhashError
lazy from .frames.exact import contained, link, nearest, neighbors
lazy from .frames.plots import plot_bands, plot_dropped, plot_similarities
lazy from .frames.removal import dedup, duplicates
lazy from .frames.reviews import Review, review
lazy from .frames.searches import clusters, join, pairs, profile
lazy from .index.documents import MinHash, simhash, similarity
lazy from .index.lsh import MinHashLSH
lazy from .plugin import connect, register

__all__ = [
    "MinHash",
    "MinHashLSH",
    "MinhashError",
    "Review",
    "clusters",
    "connect",
    "contained",
    "dedup",
    "duplicates",
    "join",
    "link",
    "nearest",
    "neighbors",
    "pairs",
    "plot_bands",
    "plot_dropped",
    "plot_similarities",
    "profile",
    "register",
    "review",
    "simhash",
    "similarity",
]
