"""The slip of a constant where a column was meant, such as 'body' for body.

No value can show it, since a column may hold one value too. It shows in the text of the caller's
expression, as DuckDB prints it once it is bound: that text names no column.
"""

import re

import numpy as np
import pyarrow as pa

from ..columns import arrays, sql_types
from ..errors import MinhashError
from .declaring import Options, parse_options, udf

_TOKEN = re.compile(r"""'(?:[^']|'')*' | "(?:[^"]|"")*" | [\w$]+ | := | \S""", re.VERBOSE)
_LITERAL = re.compile(r"(?:CAST\()?(-?\d[\d.e+-]*|true|false|'[tf]')(?: AS .*)?")
_TUPLE = re.compile(r'(main\.)?"?row"?\(')
_LAMBDA = re.compile(r"\blambda ([\w, ]+):")


def _unquoted(token: str) -> str:
    return token[1:-1].replace(2 * token[0], token[0]) if token[0] in "'\"" else token


def _names_a_column(tokens: list[str], parameters: list[str], columns: set[str]) -> bool:
    """DuckDB prints keywords and types in capitals."""
    own = {"true", "false", "lambda", *parameters}
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        if re.match(r'[\w"#$]', token) and following not in ("(", ":="):
            fixed = token in own or token[0].isdigit() or (token.isupper() and token != "SUBQUERY")
            if _unquoted(token).lower() in columns or not fixed:
                return True
    return False


def _members(tokens: list[str]) -> list[list[str]]:
    """The parts of (a, b), each of which has to be a column; of anything else, the whole."""
    if not _TUPLE.match("".join(tokens)):
        return [tokens]
    members, depth = [list[str]()], 0
    for token in tokens[tokens.index("(") + 1 : -1]:
        depth += (token in "([{") - (token in ")]}")
        if token == "," and not depth:
            members.append([])
        else:
            members[-1].append(token)
    return members


def _check(name: str, expression: str, columns: set[str]) -> None:
    """`columns` are the table's, in lower case."""
    tokens = _TOKEN.findall(expression)
    if expression.lower() in columns:
        return
    rule = f"{name} must be a column or an expression over columns, got"
    if name.startswith("keep_") and (literal := _LITERAL.fullmatch(expression)):
        raise MinhashError(
            f"{rule} the constant {literal[1]}; give options by name, as in threshold := 0.9"
        )
    parameters = re.findall(r"\w+", " ".join(_LAMBDA.findall(expression)))
    for member in _members(tokens) if name == "within" else [tokens]:
        strings = [_unquoted(token) for token in member if token[0] == "'"]
        if not strings or _names_a_column(member, parameters, columns):
            continue
        for meant in [x for x in strings if x.lower() in columns or len(strings) == 1]:
            plain = meant.isidentifier() or meant.lower() not in columns
            raise MinhashError(
                f"{rule} the constant {meant!r}; "
                f"write {meant if plain else sql_types.quoted(meant)} without single quotes"
            )
        raise MinhashError(f"{rule} only constants; write column names without single quotes")


@udf("_lsh_accepts", "BOOLEAN")
def accepts(expressions: pa.Array, row_type: pa.Array, _: Options) -> pa.Array:
    """True, unless one of the caller's expressions is such a constant."""
    texts = parse_options(expressions[0].as_py())
    if any(
        "'" in text or name.startswith("keep_") and text != "NULL" for name, text in texts.items()
    ):
        columns = {name.lower() for name in sql_types.parse(row_type[0].as_py()).keys}
        for name, text in texts.items():
            _check(name, text, columns)
    return arrays.from_flags(np.ones(len(expressions), bool))
