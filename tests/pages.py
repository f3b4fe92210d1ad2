"""Running the examples of a page of the manual.

A page's blocks run in order, in a scratch folder that holds a copy of docs/examples:

- `python` blocks share one namespace.
- `sql` blocks run on that namespace's `con`. If a `text` block follows at once, it is the last
  statement's result as CSV.
- In `sh` blocks, the lines that start with `duckdb-minhash` run in a shell.
"""

import contextlib
import csv
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb_minhash

ROOT = Path(__file__).parents[1]
_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.M | re.S)


def _run_sql(con, code, expected):
    rows = con.execute(code).fetchall()
    if expected:
        out = io.StringIO()
        csv.writer(out, lineterminator="\n").writerows([[c[0] for c in con.description], *rows])
        assert out.getvalue() == expected, f"{code}\ngave\n{out.getvalue()}"


def _run_commands(code, expected):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = ""
    for line in code.replace("\\\n", " ").splitlines():
        if line.startswith("duckdb-minhash"):
            done = subprocess.run(
                line, shell=True, capture_output=True, text=True, env={**os.environ, "PATH": path}
            )
            assert done.returncode == 0, f"{line}\n{done.stderr}"
            printed = done.stdout
    assert not expected or printed == expected


def run_page(page, folder, namespace=None):
    """Run every example of `page`, and return the namespace that they leave."""
    shutil.copytree(ROOT / "docs/examples", folder / "docs/examples")
    namespace = {"con": duckdb_minhash.connect(), **(namespace or {})}
    with contextlib.chdir(folder):
        for language, code, expected in _BLOCK.findall((ROOT / page).read_text("utf-8")):
            if language == "python":
                exec(compile(code, str(page), "exec"), namespace)
            elif language == "sql":
                _run_sql(namespace["con"], code, expected)
            elif language == "sh":
                _run_commands(code, expected)
    return namespace
