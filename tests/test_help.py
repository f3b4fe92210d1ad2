"""help() and Tab show every argument."""

import inspect
import re

import pytest

import duckdb_minhash as dm

# These two take DuckDB's own arguments, and the others are not for users to make.
NAMES = sorted(set(dm.__all__) - {"connect", "register", "MinhashError", "Review"})
METHODS = [
    method
    for kind in (dm.MinHash, dm.MinHashLSH)
    for name, method in inspect.getmembers(kind, callable)
    if name[0] != "_"
]


@pytest.mark.parametrize(
    "call", [getattr(dm, n) for n in NAMES] + METHODS, ids=lambda f: f.__name__
)
def test_each_argument_has_a_name_and_an_entry(call):
    names = [name for name in inspect.signature(call).parameters if name != "self"]
    assert re.findall(r"^    (\w+): \S", inspect.getdoc(call), re.M) == names
    assert "*" not in str(inspect.signature(call)).replace("*,", "")


def test_a_misspelled_option_is_an_error():
    with pytest.raises(TypeError, match="treshold"):
        dm.dedup("a.csv", "body", treshold=0.5)
