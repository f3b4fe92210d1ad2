"""The fields of JSON objects as columns. A field gets a type only if that changes no value.

DuckDB's own reader takes strings for UUIDs and times, and rounds long integers.
"""

import json
from typing import Any

import duckdb

from ..queries.quoting import literal
from ..queries.workspace import Workspace

_LONG_INTEGER = r"(?:^|[\[:,])(-?\d{16,})(?:$|[\]},])"  # which a DOUBLE may round
_TYPES = {"UBIGINT": "BIGINT", "HUGEINT": "BIGINT", "NULL": "VARCHAR"}
_IS_OBJECT = r"regexp_matches(v0, '^\s*\{')"


def keys(workspace: Workspace, rows: str) -> list[str]:
    """The names of the fields in the column v0, in the order in which they appear."""
    listed = "encode(to_json(json_keys(v0)))"  # as bytes, which no collation makes equal
    found = workspace.sql(
        f"SELECT if(json_valid(v0), {listed}, NULL) FROM {rows} WHERE {_IS_OBJECT} "
        "GROUP BY ALL ORDER BY min((file, line)) ASC"
    )
    return [name for (names,) in found.fetchall() if names for name in json.loads(names)]


def extracting(rows: str, paths: dict[int, tuple[str, ...]]) -> str:
    """For each field, its text t<i> and whether it is a string, s<i>. Each row is parsed once."""
    pointers = [
        "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)
        for path in paths.values()
    ]
    fields = "".join(
        f", found[{n}] ->> '$' AS t{i}, starts_with(found[{n}], '\"') AS s{i}"
        for n, i in enumerate(paths, 1)
    )
    parsed = f"CASE WHEN {_IS_OBJECT} THEN try(json_extract(v0, {literal(pointers)})) END"
    return (
        "SELECT file, number, line, coalesce(fault, if(found IS NULL, v0, NULL)) AS fault, "
        f"fault IS NULL AND found IS NULL AS is_unparsed{fields} "
        f"FROM (SELECT *, {parsed} AS found FROM {rows})"
    )


def why_unparsed(text: str) -> str:
    try:
        with duckdb.connect() as own:  # an error would end the transaction of the user's
            own.execute("SELECT json(?)", [text]).fetchall()
    except duckdb.Error as error:
        return f"a row must be one JSON object, got {' '.join(str(error).split())[:300]}"
    return f"a row must be one JSON object, got {text.strip()[:60]!r}"


def _structure(inferred: Any) -> Any:
    if isinstance(inferred, list):
        return list(map(_structure, inferred))
    if not isinstance(inferred, dict):
        return _TYPES.get(inferred, inferred)
    if len({key.lower() for key in inferred} - {""}) < len(inferred):  # no STRUCT has such names
        return "JSON"
    return {key: _structure(value) for key, value in inferred.items()}


def typed(workspace: Workspace, table: str, i: int) -> str | None:
    """Field i in the type that all its values have, or None if there is no such type."""
    strings, others = workspace.row(
        f"SELECT count(*) FILTER (s{i}), count(t{i}) FILTER (NOT s{i}) FROM {table}"
    )
    if strings or not others:
        return None if others else f"t{i}"
    inferred, long, too_long = workspace.row(
        f"SELECT json_group_structure(t{i}::JSON), max(len(long)), "
        "max(len(list_filter(long, lambda digits: TRY_CAST(digits AS BIGINT) IS NULL))) "
        f"FROM (SELECT t{i}, regexp_extract_all(t{i}, '{_LONG_INTEGER}', 1) AS long "
        f"FROM {table} WHERE t{i} IS NOT NULL)"
    )
    structure = json.dumps(_structure(json.loads(inferred)))
    if structure == '"JSON"' or too_long or (long and '"DOUBLE"' in structure):
        return None
    return f"json_transform(t{i}, {literal(structure)})"


def untyped(i: int) -> str:
    return f"CASE WHEN s{i} THEN to_json(t{i}) ELSE t{i}::JSON END"
