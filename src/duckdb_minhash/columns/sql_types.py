"""The SQL type of a source. Arrow erases some (JSON, UUID, HUGEINT), so it travels beside it."""

import functools
import re
from dataclasses import dataclass

import pyarrow as pa

from ..errors import MinhashError

MAX_DEPTH = 100

_TOKEN = re.compile(r'"(?:[^"]|"")*"|\'[^\']*\'|\w+ WITH TIME ZONE| COLLATE [\w.]+|[^\s(),[\]]+|\S')
_SYNONYMS = {
    "TIME WITH TIME ZONE": "TIMETZ",
    "TIMESTAMP WITH TIME ZONE": "TIMESTAMPTZ",
    '"NULL"': "NULL",
    "ENUM": "VARCHAR",
    "TUPLE": "STRUCT",
}
_ARROW_NAMES = {
    "null": "NULL",
    "bool": "BOOLEAN",
    "int8": "TINYINT",
    "int16": "SMALLINT",
    "int32": "INTEGER",
    "int64": "BIGINT",
    "uint8": "UTINYINT",
    "uint16": "USMALLINT",
    "uint32": "UINTEGER",
    "uint64": "UBIGINT",
    "float": "FLOAT",
    "double": "DOUBLE",
    "date32[day]": "DATE",
    "time64[us]": "TIME",
    "time64[ns]": "TIME_NS",
    "timestamp[s]": "TIMESTAMP_S",
    "timestamp[ms]": "TIMESTAMP_MS",
    "timestamp[us]": "TIMESTAMP",
    "timestamp[ns]": "TIMESTAMP_NS",
    "duration[us]": "INTERVAL",
    "month_day_nano_interval": "INTERVAL",
    "extension<arrow.json>": "JSON",
    **dict.fromkeys(["string", "large_string", "string_view"], "VARCHAR"),
    **dict.fromkeys(["binary", "large_binary", "binary_view"], "BLOB"),
}


def quoted(name: str) -> str:
    """A name as SQL writes it."""
    return '"' + name.replace('"', '""') + '"'


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise MinhashError(f"a value can be nested {MAX_DEPTH} levels deep, got one that is deeper")


@dataclass(frozen=True)
class SqlType:
    """A type's name, with the types inside a LIST, STRUCT, MAP or UNION and a STRUCT's keys."""

    name: str
    children: tuple[SqlType, ...] = ()
    keys: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.name == "LIST":
            return f"{self.children[0]}[]"
        keys = [f"{key} " for key in self.keys] or [""] * len(self.children)
        inner = ", ".join(f"{key}{child}" for key, child in zip(keys, self.children, strict=True))
        return f"{self.name}({inner})" if inner else self.name

    @property
    def element(self) -> SqlType:
        """The type of the elements of a source of this type."""
        return self.children[0] if self.name == "LIST" else self

    def can_match(self, other: SqlType) -> bool:
        """Whether a value of this type could be the same element as a value of the other."""
        if {self.name, other.name} & {"NULL", "VARIANT"}:
            return True
        for a, b in ((self, other), (other, self)):
            if a.name == "UNION":
                return any(member.can_match(b) for member in a.children)
            if a.name == "JSON" and b.name != "UNION":
                held = "JSON VARCHAR BOOLEAN BIGINT BIGNUM DOUBLE LIST STRUCT"
                return b.name in held.split() and all(map(a.can_match, b.children))
        if self.name != other.name or sorted(self.keys) != sorted(other.keys):
            return False
        order = [other.keys.index(key) for key in self.keys] or range(len(other.children))
        return all(
            a.can_match(other.children[i]) for a, i in zip(self.children, order, strict=True)
        )


def check_comparable(a: SqlType, b: SqlType) -> None:
    """Refuse two sources whose sets could have nothing in common."""
    if not a.element.can_match(b.element):
        lists = [side for side in (b, a) if side.name == "LIST"]
        target = lists[0] if len(lists) == 2 else "VARCHAR[]"
        raise MinhashError(
            f"elements match only if their types do, got {a} and {b}; "
            f"cast one side, as in x::{target}"
        )


def _parse(tokens: list[str], depth: int) -> SqlType:
    """Read one type off the end of the reversed `tokens`."""
    check_depth(depth)
    word = tokens.pop()
    name = _SYNONYMS.get(word, word)
    children: list[SqlType] = []
    keys: list[str] = []
    if tokens[-1] == "(":
        while tokens.pop() != ")":
            if name in ("STRUCT", "MAP", "UNION") and tokens[-1] != ")":
                key = f"element{len(children) + 1}" if tokens[-2] in "(),[" else tokens.pop()
                keys.append(key[1:-1].replace('""', '"') if key[0] == '"' else key)
                children.append(_parse(tokens, depth + 1))
    result = SqlType(name, tuple(children), tuple(keys) if name == "STRUCT" else ())
    while tokens[-1] == "[":
        while tokens.pop() != "]":
            pass
        result = SqlType("LIST", (result,))
    return result


@functools.lru_cache(256)
def parse(text: str) -> SqlType:
    """The type that DuckDB's typeof() writes as `text`."""
    tokens = [token for token in _TOKEN.findall(text) if token[0] != " "]
    return _parse([",", *reversed(tokens)], 0)


def of_arrow(kind: pa.DataType) -> SqlType:
    """The type that DuckDB would read an Arrow type as."""
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return of_arrow(kind.value_type)
    if pa.types.is_map(kind):
        return SqlType("MAP", (of_arrow(kind.key_type), of_arrow(kind.item_type)))
    if hasattr(kind, "value_type"):
        return SqlType("LIST", (of_arrow(kind.value_type),))
    if pa.types.is_struct(kind):
        return SqlType("STRUCT", tuple(of_arrow(f.type) for f in kind), tuple(f.name for f in kind))
    if pa.types.is_decimal(kind):
        return SqlType("DECIMAL")
    if pa.types.is_timestamp(kind) and kind.tz and kind.unit == "us":
        return SqlType("TIMESTAMPTZ")
    return SqlType(_ARROW_NAMES.get(str(kind), str(kind)))
