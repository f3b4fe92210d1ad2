"""The duckdb-minhash command."""

import os
import sys

from .parser import build


def main(argv: list[str] | None = None) -> int:
    """Run the command. The status is 0, 1 after an error, 2 after a usage error, 130 on Ctrl-C."""
    arguments = build().parse_args(argv)
    try:
        # Imported late, so that --help does not wait for DuckDB and Numba.
        from .commands import run

        return run(arguments)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
