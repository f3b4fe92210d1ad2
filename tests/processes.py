"""Running a script in a new interpreter."""

import os
import subprocess
import sys
import textwrap

PRELUDE = """import signal, duckdb, duckdb_minhash
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
con = duckdb_minhash.connect()
"""
# Or DuckDB takes the process for interactive, and prints a progress bar once a query is slow.
_AS_A_FILE = "__file__ = 'script.py'\n"
FOX = "3159476979880464507"
SIGN_THE_FOX = (
    "print(con.execute(\"SELECT minhash('the quick brown fox', 8)[1]\").fetchall()[0][0])"
)


def start(script, prelude=PRELUDE, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", _AS_A_FILE + prelude + textwrap.dedent(script)],
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    """What it printed. It has to succeed."""
    try:
        out, errors = process.communicate(timeout=240)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return out.strip()


def run(script, prelude=PRELUDE, **environment):
    return finish(start(script, prelude, **environment))
