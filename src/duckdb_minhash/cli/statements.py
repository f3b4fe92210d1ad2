"""The sql command."""

from typing import Any

import duckdb

from ..errors import MinhashError
from .session import Session
from .texts import text_of

_OPENED = """SELECT DISTINCT message ->> 'path' FROM system.main.duckdb_logs()
    WHERE CASE WHEN type = 'FileSystem' THEN (message ->> 'op') = 'OPEN' END"""


def _is_status(connection: Any, query: str, result: Any) -> bool:
    """DuckDB answers statements such as CREATE and SET with a table of one column."""
    return result.columns in (["Count"], ["Success"]) and (
        connection.extract_statements(query)[-1].type != duckdb.StatementType.SELECT
    )


def sql(session: Session) -> None:
    """An output that exists is replaced only if DuckDB's log shows that it was not opened."""
    given, connection = session.given, session.connection
    output, query = session.output(given.output, given.to), text_of(given.query)
    if is_watched := output.exists:
        connection.execute("CALL enable_logging('FileSystem', storage := 'memory')").fetchall()
    with session.progress("running"):
        result = connection.sql(query)
        if result is None or _is_status(connection, query, result):
            if given.output:
                raise MinhashError("with --output, the last statement must give rows, got none")
            return
        connection.register("_minhash_result", result)
        output.write("FROM _minhash_result")
    if is_watched:
        output.check_is_not(path for (path,) in connection.execute(_OPENED).fetchall())
