"""Run benchmark suites on a folder of Parquet files that have a text column `body`."""

import argparse
import importlib
import importlib.metadata
import pkgutil
from pathlib import Path

HELPERS = {"__main__", "datatrove_stages", "harness", "peers", "synthetic", "truth", "chart"}
PACKAGES = (
    "duckdb numba pyarrow numpy daft rensa gaoya FastSketchLSH datasketch minhashlib lomboksimhash"
)


def main():
    suites = [m.name for m in pkgutil.iter_modules([str(Path(__file__).parent)])]
    suites = [name for name in suites if name not in HELPERS]
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(suites)}; default: all")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(suites):
        parser.error(f"no suite is named {', '.join(unknown)}")
    print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in PACKAGES.split()))
    for name in arguments.suites or suites:
        importlib.import_module(f".{name}", __package__).run(arguments.folder)


if __name__ == "__main__":
    main()
