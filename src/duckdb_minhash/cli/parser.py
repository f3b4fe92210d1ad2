"""The command's arguments and help. It imports only the standard library."""

import argparse
import codecs
from typing import Any

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "lines")

_SEARCHES = {
    "pairs": "list each pair of similar rows: id_a, id_b, similarity",
    "duplicates": "list the rows that dedup drops: id, duplicate_of, similarity",
    "dedup": "write the rows that stay, as they were and in their order",
    "clusters": "group rows that are linked by similar pairs: id, cluster, size",
    "profile": "count empty rows and copies, and estimate the pairs, before a long run",
}
_EXAMPLES = """examples:
  duckdb-minhash pairs notices.csv --column body --id id --with-text
  duckdb-minhash dedup 'crawl/*.parquet' --column body --keep-max updated -o clean.parquet
  duckdb-minhash clusters server.log.gz --threshold 0.6

Each command has its own --help."""


class _OneColumn(argparse.Action):
    def __call__(self, parser: Any, given: Any, value: Any, flag: str | None = None) -> None:
        if given.column is not None:
            parser.error(
                f"--column takes one name, got {given.column!r} and {value!r}; to compare "
                "several, join them with concat_ws in the sql command"
            )
        given.column = value


def encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise argparse.ArgumentTypeError(error) from None
    return codecs.lookup(name).name


def _add_tokens(group: Any, ngram: int) -> None:
    group.add_argument(
        "--tokenizer", choices=("words", "ascii", "chars"), help="case-sensitive (default: words)"
    )
    group.add_argument(
        "--ngram", type=int, metavar="N", help=f"tokens in a window (default: {ngram}; chars: 3)"
    )


def _add_output(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output and resources").add_argument
    add(
        "-o",
        "--output",
        metavar="OUT",
        help="a file, in the format that its name shows (default: a table, or CSV on a pipe)",
    )
    add("--to", choices=FORMATS, help="the output's format, whatever its name")
    add("-q", "--quiet", action="store_true", help="no progress bar and no summary")
    add("--memory-limit", metavar="SIZE", help="such as 2GB; beyond it, work spills to $TMPDIR")
    add("--threads", type=int, metavar="N", help="default: one for each core")


def _add_search(parser: argparse.ArgumentParser, name: str) -> None:
    removing = name in ("duplicates", "dedup")
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="CSV, TSV, JSON Lines, Parquet, or .txt or .log with one row a line; "
        "also .gz, .zst, a quoted glob, or - for standard input",
    )
    add = parser.add_argument_group("columns").add_argument
    add(
        "-c",
        "--column",
        metavar="NAME",
        action=_OneColumn,
        help="the text to compare; not needed for plain lines",
    )
    add("--id", metavar="NAME", help="a unique key (default: the row's position, from 0)")
    add("--within", metavar="NAME", action="append", help="match only rows that are equal in it")
    if removing:
        add("--keep-max", metavar="NAME", help="of similar rows, keep the highest or newest")
        add("--keep-min", metavar="NAME", help="of similar rows, keep the lowest or oldest")
    if name in ("pairs", "duplicates"):
        add("--with-text", action="store_true", help="also write both texts")

    matching = parser.add_argument_group("matching")
    add = matching.add_argument
    add("-t", "--threshold", type=float, metavar="T", help="least similarity (default: 0.8)")
    _add_tokens(matching, 2 if removing else 1)
    add("--recall", type=float, metavar="R", help="chance of finding a pair at T (default: 0.99)")
    add("--bands", type=int, metavar="N", help="with --rows, a layout in place of --recall")
    add("--rows", type=int, metavar="N", help="signature positions in a band")
    add(
        "--signatures",
        action=argparse.BooleanOptionalAction,
        help="whether a column of integer lists holds stored signatures",
    )
    if name == "profile":
        add("--sample", type=int, metavar="N", help="rows to check exactly (default: 10000)")

    add = parser.add_argument_group("reading").add_argument
    add("--format", choices=FORMATS, help="default: from the name; csv for standard input")
    add("--delimiter", metavar="CHAR", help="between fields (default: detected; a tab for TSV)")
    add("--quote", metavar="CHAR", help='around fields (default: " for CSV, none for TSV)')
    add(
        "--encoding",
        type=encoding,
        default="utf-8",
        metavar="NAME",
        help="such as cp1252 or utf-16 (default: utf-8)",
    )
    add("--skip", type=int, default=0, metavar="N", help="lines to skip above the header")
    _add_output(parser)


def build() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="duckdb-minhash",
        description="Find and remove near-duplicate rows in files.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        return commands.add_parser(name, help=summary, description=description)

    for name, summary in _SEARCHES.items():
        _add_search(command(name, summary), name)

    compare = command("compare", "measure how alike two texts or two text files are")
    compare.add_argument("a", metavar="A", help="a text, or the name of a UTF-8 file")
    compare.add_argument("b", metavar="B", help="another of the same kind")
    compare.add_argument("--text", action="store_true", help="A and B are texts, never file names")
    _add_tokens(compare, 1)
    _add_output(compare)

    simhash = command("simhash", "print the SimHash fingerprint of a text in hexadecimal")
    simhash.add_argument("text", metavar="TEXT", help="the text, or - for standard input")
    simhash.add_argument("--bits", type=int, choices=(64, 128), default=64, help="default: 64")

    sql = command("sql", "run SQL in DuckDB with the functions and macros registered")
    sql.add_argument("query", metavar="QUERY", help="statements, or - for standard input")
    _add_output(sql)
    return parser
