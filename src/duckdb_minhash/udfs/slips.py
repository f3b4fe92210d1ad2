"""Slips that show in the text of a caller's expression, as DuckDB prints it once it is bound."""

import re

from ..errors import MinhashError

_TOKEN = re.compile(r"""'(?:[^']|'')*' | "(?:[^"]|"")*" | [\w$]+ | \|\| | := | \S""", re.VERBOSE)
_LITERAL = re.compile(r"(?:CAST\()?(-?\d[\d.e+-]*|true|false|'[tf]')(?: AS .*)?")
_LAMBDA = re.compile(r"\blambda ([\w, ]+):")
_JOINING = {"concat", "concat_ws", "||", "row"}
_WRAPPING = {"cast", "coalesce", "lower", "upper", "trim"}


def _unquoted(token: str) -> str:
    return token[1:-1].replace(2 * token[0], token[0]) if token[0] in "'\"" else token


def _references(expression: str, columns: set[str]) -> set[str]:
    """The names that may be columns. DuckDB prints keywords and types in capitals."""
    tokens = _TOKEN.findall(expression)
    own = {"true", "false", "lambda", *re.findall(r"\w+", " ".join(_LAMBDA.findall(expression)))}
    found = set()
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        name = _unquoted(token).lower()
        if re.match(r'[\w"#$]', token) and following not in ("(", ":="):
            fixed = token in own or token[0].isdigit() or (token.isupper() and token != "SUBQUERY")
            if name in columns or not fixed:
                found.add(name)
    return found


def _joined_strings(expression: str) -> list[str]:
    """The strings that are joined to other values, as 'body' is in concat(title, lower('body'))."""
    found: list[str] = []
    calls: list[tuple[str, list[str]]] = [("", [])]  # each open call, with its strings so far
    previous = ""
    for token in _TOKEN.findall(expression):
        if token == "(":
            calls.append((_unquoted(previous or token).lower(), []))
        elif token == "||":
            calls[-1] = (token, calls[-1][1])
        elif token[0] == "'":
            calls[-1][1].append(_unquoted(token))
        elif token == ")" and len(calls) > 1:
            function, strings = calls.pop()
            if function in _JOINING:
                found += strings
            elif function in _WRAPPING:
                calls[-1][1].extend(strings)
        previous = token
    return found


def _advice(string: str, columns: set[str]) -> str:
    if string.lower() in columns and not string.isidentifier():
        string = '"' + string.replace('"', '""') + '"'
    return f"write {string} without single quotes"


def check_expression(name: str, expression: str, columns: set[str]) -> None:
    """Refuse a constant where a column was meant. `columns` are the table's, in lower case."""
    rule = f"{name} must be a column or an expression over columns, got"
    literal = _LITERAL.fullmatch(expression)
    if literal and name.startswith("keep_") and expression.lower() not in columns:
        raise MinhashError(
            f"{rule} the constant {literal[1]}; give options by name, as in threshold := 0.9"
        )
    strings = [_unquoted(token) for token in _TOKEN.findall(expression) if token[0] == "'"]
    references = _references(expression, columns)
    if strings and not references and expression.lower() not in columns:
        meant = [x for x in strings if x.lower() in columns or len(strings) == 1]
        if not meant:
            raise MinhashError(f"{rule} only constants; write column names without single quotes")
        raise MinhashError(f"{rule} the constant {meant[0]!r}; {_advice(meant[0], columns)}")
    for string in _joined_strings(expression) if name in ("source", "within") else []:
        if string.lower() in columns - references:
            raise MinhashError(
                f"{rule} one with the column name {string!r} as a constant; "
                f"{_advice(string, columns)}, or choose another text if it is a label"
            )
