"""Running a parsed command, and turning its errors into one message."""

import glob
import os
import re
import shutil
import sys
import tempfile
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import duckdb

from ..errors import MinhashError
from ..index.documents import simhash
from ..plugin import connect
from ..queries.quoting import named
from ..queries.workspace import unwrapping
from .output import Output
from .progress import progress_bar
from .searches import search

_MAYBE_A_PATH = re.compile(r"""'((?:[^']|'')+)'|"([^"]+)"|(\w+(?:\.\w+)+)""")


def _text(argument: str) -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig") if argument == "-" else argument


def _simhash(given: Namespace) -> None:
    fingerprint = simhash(text := _text(given.text), bits=given.bits)
    if fingerprint is None:
        raise MinhashError(f"the text must hold more than white space, got {text!r}")
    print(f"{fingerprint:0{given.bits // 4}x}")


def _compare(connection: Any, given: Namespace, output: Output) -> None:
    texts = [given.a, given.b]
    files = [] if given.text else list(filter(os.path.isfile, texts))
    if len(files) == 1:
        raise MinhashError(
            f"A and B must both be files or both be texts, got only the file {files[0]!r}; "
            "with --text, both are texts"
        )
    if files:
        output.check_is_not(files)
        texts = [Path(path).read_text("utf-8-sig") for path in files]
    connection.execute("CREATE TEMP TABLE texts AS SELECT ? AS a, ? AS b", texts)
    how = named(tokenizer=given.tokenizer or "words", ngram=given.ngram)
    with unwrapping():
        output.write(
            f"SELECT set_jaccard(a, b{how}) AS similarity, set_containment(a, b{how}) AS a_in_b, "
            f"set_containment(b, a{how}) AS b_in_a, "
            "simhash_distance(simhash(a), simhash(b)) AS simhash_distance FROM texts"
        )


def _is_status(connection: Any, query: str, result: Any) -> bool:
    """DuckDB 2 answers statements such as CREATE and SET with a table of one column."""
    return result.columns in (["Count"], ["Success"]) and (
        connection.extract_statements(query)[-1].type != duckdb.StatementType.SELECT
    )


def _sql(connection: Any, given: Namespace, output: Output) -> None:
    query = given.query
    if output.exists:
        for groups in _MAYBE_A_PATH.findall(query):
            pattern = os.path.expanduser("".join(groups).replace("''", "'"))  # noqa: PTH111
            for form in (pattern, glob.escape(pattern)):
                output.check_is_not(glob.iglob(form, recursive=True))  # noqa: PTH207
    with unwrapping(keep_function=True), progress_bar(connection, "running", given.quiet):
        result = connection.sql(query)
        if result is None or _is_status(connection, query, result):
            if given.output:
                raise MinhashError("with --output, the last statement must give rows, got none")
            return
        connection.register("_minhash_result", result)
        output.write("FROM _minhash_result")


def _take_standard_input(given: Namespace, scratch: Path) -> None:
    if given.command == "sql":
        given.query = _text(given.query)
    elif getattr(given, "files", None) == ["-"]:  # a reader needs more than one pass
        with (scratch / "stdin").open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        given.files, given.format = [copy.name], given.format or "csv"


def _work(connection: Any, given: Namespace, output: Output) -> str | None:
    """Run the command on another thread: one that is inside DuckDB can miss Ctrl-C."""
    command = {"compare": _compare, "sql": _sql}.get(given.command, search)
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(command, connection, given, output)
        try:
            return work.result()
        finally:
            while not work.done():
                connection.interrupt()
                wait([work], 0.01)


def _dispatch(given: Namespace) -> None:
    if given.command == "simhash":
        _simhash(given)
        return
    limits = {"memory_limit": given.memory_limit, "threads": given.threads}
    config = {name: value for name, value in limits.items() if value is not None}
    with (
        tempfile.TemporaryDirectory(prefix="duckdb-minhash-") as folder,
        connect(config={**config, "temp_directory": str(Path(folder, "spill"))}) as connection,
    ):
        connection.execute("SET enable_progress_bar = false")
        output = Output(connection, given.output, given.to, Path(folder))
        _take_standard_input(given, Path(folder))
        summary = _work(connection, given, output)
        output.show()
    if summary:
        print(summary, file=sys.stderr)


def run(given: Namespace) -> int:
    try:
        _dispatch(given)
    except BrokenPipeError:
        raise
    except (MinhashError, duckdb.Error, OSError, UnicodeError) as error:
        if isinstance(error, MinhashError) and error.interface == "python":
            error = error.worded(error.function, "command")
        print(f"duckdb-minhash {given.command}: {error}", file=sys.stderr)
        return 1
    return 0
