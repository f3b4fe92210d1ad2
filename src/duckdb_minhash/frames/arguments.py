"""The arguments that the frame functions share, each described once."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from ..defaults import NGRAMS, PASSAGE, REMOVING, TOKENIZERS, Reading

_TABLE = (
    "A pandas or Polars frame, an Arrow table, a Hugging Face Dataset, a DuckDB relation or a path."
)

# These go to the macro under the same name.
_OPTIONS = {
    "threshold": "The least similarity of a match: above 0, and at most 1.",
    "recall": "The least chance that a pair at the threshold is found. With 1, none is missed.",
    "bands": "With `rows`, a layout to use in place of the one that `recall` calls for.",
    "rows": "The positions in each band.",
    "tokenizer": f"How text is split: one of {', '.join(map(repr, TOKENIZERS))}.",
    "ngram": "The tokens in each element.",
    "normalize": "Fold case, accents and the like first, as minhash_normalize does.",
    "signatures": "Whether the column holds signatures, in place of texts or sets.",
    "passage": "A row is not dropped for one that lacks this many of its tokens in a row. By "
    f"default {PASSAGE}; 0 turns it off. It needs the tokenizer {REMOVING.tokenizer!r}.",
    "top": "How many of the best matches to keep for each row.",
    "measure": '"jaccard", or "idf_cosine", in which rare elements count for more.',
    "sample": "How many rows the estimates are made from.",
}
_ARGUMENTS = _OPTIONS | {
    "data": _TABLE,
    "left": f"{_TABLE} The result is of its kind.",
    "right": "The other table, of any kind.",
    "column": "The name of a column of texts or lists. A list of names is read as one text, "
    "without the missing values.",
    "right_column": "The same for `right`, if it differs from `column`.",
    "id": "The column that identifies a row. Without it, a row's id is its position, from 0.",
    "right_id": "The same for `right`, if it differs from `id`.",
    "within": "A column, or a list of them, whose values must be equal for two rows to match.",
    "keep_max": "Of similar rows, keep the one with the highest value in this column.",
    "keep_min": "Keep the one with the lowest value in this column. It decides after `keep_max`.",
    "against": "A table, of any kind, whose rows come before all of these and always stay.",
    "against_column": "The column to compare in `against`, if it differs from `column`.",
    "against_id": "The id column of `against`, if it differs from `id`.",
    "with_text": "Add what was compared on each side, as `review` needs it.",
    "progress": "On a terminal or in a notebook, show progress once a call has taken a second.",
    "ax": "The matplotlib Axes to draw on. By default, those of a new figure.",
}


def reading(usual: Reading) -> dict[str, str]:
    """The entries for the text options, with a function's defaults. A list has none of them."""
    sizes = ", ".join(f"{size} for {name!r}" for name, size in NGRAMS.items())
    values = {
        "tokenizer": repr(usual.tokenizer),
        "ngram": f"{sizes}, and otherwise {usual.ngram}",
        "normalize": "on" if usual.normalize else "off",
    }
    return {name: f"{_OPTIONS[name]} For text, by default {values[name]}." for name in values}


def documented[F: Callable[..., Any]](**own: str) -> Callable[[F], F]:
    """Add an entry for each argument to a function's docstring. `own` replace the shared ones."""

    def add(function: F) -> F:
        described = _ARGUMENTS | own
        entries = (
            textwrap.fill(f"    {name}: {described[name]}", 88, subsequent_indent=" " * 8)
            for name in inspect.signature(function).parameters
        )
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Args:", *entries])
        return function

    return add


def macro_options(given: dict[str, Any]) -> dict[str, Any]:
    """Those of a function's arguments that are options of its macro."""
    return {name: value for name, value in given.items() if name in _OPTIONS}
