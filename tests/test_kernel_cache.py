"""Compiling: when it happens, where it is kept, and for which CPU."""

import shutil
from pathlib import Path

import processes
import pytest
from pages import ROOT
from processes import FOX, SIGN_THE_FOX

import duckdb_minhash

pytestmark = pytest.mark.heavy


@pytest.fixture
def installed(tmp_path):
    """A copy of the package with nothing compiled."""
    package = tmp_path / "site/duckdb_minhash"
    skip = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(duckdb_minhash.__file__).parent, package, ignore=skip)
    shutil.copytree(ROOT / "sql", package / "sql", dirs_exist_ok=True)
    return package


def test_registering_compiles_nothing(tmp_path):
    processes.run("", NUMBA_CACHE_DIR=tmp_path)
    assert not list(tmp_path.rglob("*.nbc"))


def test_eight_processes_can_fill_a_cold_cache_at_once(tmp_path):
    started = [processes.start(SIGN_THE_FOX, NUMBA_CACHE_DIR=tmp_path) for _ in range(8)]
    assert [processes.finish(process) for process in started] == [FOX] * 8
    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}
    assert processes.run(SIGN_THE_FOX, NUMBA_CACHE_DIR=tmp_path) == FOX
    assert written
    assert written == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}


def test_an_upgrade_of_a_helper_in_another_file_is_noticed(installed):
    environment = {"PYTHONPATH": installed.parent, "NUMBA_CACHE_DIR": ""}
    assert processes.run(SIGN_THE_FOX, **environment) == FOX
    lanes = installed / "kernels/lanes.py"
    lanes.write_text(lanes.read_text().replace('operator.mul: "mul"', 'operator.mul: "add"'))
    assert processes.run(SIGN_THE_FOX, **environment) != FOX


def test_nowhere_to_write(installed, tmp_path):
    # Files where folders would be made stop every user, including root.
    caches = [path.with_name("__pycache__") for path in installed.glob("kernels/**/__init__.py")]
    for path in (*caches, tmp_path / "home"):
        path.touch()
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], tmp_path / "home")
    assert (
        processes.run(SIGN_THE_FOX, PYTHONPATH=installed.parent, NUMBA_CACHE_DIR="", **home) == FOX
    )
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_generic_cpu_gives_the_same_values(tmp_path):
    tests = [str(ROOT / "tests/test_vectors.py"), "-p", "no:cacheprovider", "-k", "not setting"]
    script = f"import pytest; raise SystemExit(pytest.main({tests}))"
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": tmp_path}
    assert " passed" in processes.run(script, **generic)


def test_a_generic_cpu_is_not_taken_for_the_host():
    script = """
        from duckdb_minhash.kernels import jit, lanes
        print(lanes.SHORTS, jit._source_digest())"""
    found = [
        processes.run(script, "", NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES=features).split()
        for features in ("", "+avx512dq")
    ]
    assert [width for width, _ in found] == ["32", "64"]
    assert found[0][1] != found[1][1]


@pytest.mark.parametrize("pattern", ["*.nbc", "*.nbi"])
def test_a_truncated_cache_file_is_written_again(tmp_path, pattern):
    processes.run(SIGN_THE_FOX, NUMBA_CACHE_DIR=tmp_path)
    for path in tmp_path.rglob(pattern):
        path.write_bytes(path.read_bytes()[:40])
    assert processes.run(SIGN_THE_FOX, NUMBA_CACHE_DIR=tmp_path) == FOX
    assert min(path.stat().st_size for path in tmp_path.rglob(pattern)) > 40


def test_the_package_runs_from_a_zip(installed, tmp_path):
    archive = shutil.make_archive(tmp_path / "package", "zip", installed.parent)
    script = f"""assert ".zip" in duckdb_minhash.__file__
print(con.execute("SELECT minhash_normalize('É')").fetchall()[0][0]); {SIGN_THE_FOX}"""
    found = processes.run(script, PYTHONPATH=archive, XDG_CACHE_HOME=tmp_path, NUMBA_CACHE_DIR="")
    assert found.split() == ["e", FOX]
