"""Every default, written once. The macros, the frame functions, the command and Spark read them.

Only the standard library is imported, so that the command's help can show them at once.
"""

from typing import NamedTuple

THRESHOLD = 0.8
RECALL = 0.99
PASSAGE = 6  # tokens in a row that a dropped row may not have to itself
SAMPLE = 10_000  # of lsh_profile
DISTANCE = 3  # of simhash_self_join
NUM_PERM = 128

TOKENIZERS = ("ascii", "words", "chars", "text")


class Reading(NamedTuple):
    """How a function reads text unless it is told otherwise."""

    tokenizer: str
    ngram: int  # with 'words' or 'ascii'
    normalize: bool = False


NGRAMS = {"chars": 3, "text": 5}  # in every function

PUBLISHED = Reading("ascii", 1)
FINDING = Reading("words", 1)
REMOVING = Reading("text", 2)
LINKING = Reading("chars", 1, normalize=True)
CONTAINING = Reading("words", 5, normalize=True)

MEASURES = ("jaccard", "idf_cosine")
NEAREST_TOP = 1
NEIGHBORS_TOP = 5
NEAREST_MEASURE = "jaccard"  # of set_neighbors too
LINK_MEASURE = "idf_cosine"
LINK_THRESHOLD = 0.4
CONTAINED_THRESHOLD = 0.5
