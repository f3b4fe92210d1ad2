import os

import paths
import pytest
from commands import fails, folder, run, write  # noqa: F401  (fixtures)

import duckdb_minhash

os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture
def con():
    with duckdb_minhash.connect() as connection:
        yield connection


@pytest.fixture(scope="session")
def _shared():
    with duckdb_minhash.connect() as connection:
        yield connection


@pytest.fixture(scope="session")
def value(_shared):
    """The value of one SQL expression."""
    return lambda sql, *parameters: _shared.execute(f"SELECT {sql}", parameters).fetchall()[0][0]


@pytest.fixture(params=paths.PATHS)
def path(request):
    with paths.forced(request.param):
        yield
