"""The commands, their arguments and their help. It loads no engine, so that help is quick."""

import argparse
from argparse import ArgumentParser, Namespace
from typing import Any

from .. import defaults
from . import options

_COMMANDS = {
    "pairs": "list each pair of similar rows: id_a, id_b, similarity",
    "duplicates": "list the rows that dedup drops: id, duplicate_of, similarity",
    "dedup": "write the rows that stay, as they were and in their order",
    "decontaminate": "write the rows that hold none of another table's passages",
    "clusters": "group rows that are linked by similar pairs: id, cluster, size",
    "profile": "count empty rows and copies, and estimate the pairs, before a long run",
    "link": "match the rows of two tables one to one: left_id, right_id, similarity",
    "nearest": "list each row's most similar rows, in another table or in its own",
    "compare": "measure how alike two texts or two text files are, and what dedup would do",
    "simhash": "print the SimHash fingerprint of a text in hexadecimal",
    "sql": "run SQL in DuckDB with the functions and macros registered",
}
_EXAMPLES = """examples:
  duckdb-minhash pairs notices.csv --column body --id id --with-text
  duckdb-minhash dedup shards/ -c text --id meta.id -o clean/ --removed removed.jsonl
  duckdb-minhash decontaminate shards/ -c text --against eval.jsonl -o clean/
  duckdb-minhash link ours.csv theirs.csv -c name
  duckdb-minhash clusters server.log.gz --threshold 0.6

Each command has its own --help."""
_INPUT = (
    "CSV, TSV, JSON Lines, Parquet, or .txt or .log with one row a line; "
    "also .gz, .zst, a folder, a quoted glob, or - for standard input"
)
_WITH_TEXT = "also write both texts"

READINGS = {
    "duplicates": defaults.REMOVING,
    "dedup": defaults.REMOVING,
    "decontaminate": defaults.CONTAINING,
    "link": defaults.LINKING,
}


def _add_against(parser: ArgumentParser, help: str, required: bool = False) -> None:
    parser.add_argument(
        "--against", dest="second", action="append", metavar="FILE", required=required, help=help
    )
    options.add_second_table(parser, "against", "the table of --against")


def _add_join(parser: ArgumentParser, name: str) -> None:
    removing = name in ("duplicates", "dedup")
    parser.add_argument("files", nargs="+", metavar="FILE", help=_INPUT)
    columns = options.add_columns(parser)
    if name in ("pairs", "duplicates"):
        columns.add_argument("--with-text", action="store_true", help=_WITH_TEXT)
    matching = parser.add_argument_group("matching")
    options.add_threshold(matching, defaults.THRESHOLD)
    options.add_tokens(matching, READINGS.get(name, defaults.FINDING))
    if removing:
        options.add_ranking(columns)
        options.add_passage(matching)
        _add_against(parser, "rows that come before all others, stay, and are not written")
    options.add_bands(matching)
    if name == "profile":
        help = f"rows to check exactly (default: {defaults.SAMPLE})"
        matching.add_argument("--sample", type=int, metavar="N", help=help)
    options.add_reading(parser)
    options.add_output(parser, removes=name == "dedup")


def _add_decontaminate(parser: ArgumentParser, name: str) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=_INPUT)
    options.add_columns(parser)
    _add_against(parser, "the passages, such as an evaluation set", required=True)
    matching = parser.add_argument_group("matching")
    options.add_threshold(matching, defaults.CONTAINED_THRESHOLD, "share of a passage in a row")
    options.add_tokens(matching, READINGS[name])
    options.add_reading(parser)
    options.add_output(parser, removes=True)


def _add_two_tables(parser: ArgumentParser, name: str) -> None:
    linking = name == "link"
    parser.add_argument("files", nargs=1, metavar="A", help=_INPUT)
    parser.add_argument("second", nargs=None if linking else "?", metavar="B", help="another table")
    options.add_columns(parser).add_argument("--with-text", action="store_true", help=_WITH_TEXT)
    options.add_second_table(parser, "right", "table B")
    matching = parser.add_argument_group("matching")
    options.add_threshold(matching, defaults.LINK_THRESHOLD if linking else None)
    if not linking:
        help = (
            f"rows for each (default: {defaults.NEAREST_TOP}; without B: {defaults.NEIGHBORS_TOP})"
        )
        matching.add_argument("--top", type=int, metavar="N", help=help)
    measure = defaults.LINK_MEASURE if linking else defaults.NEAREST_MEASURE
    matching.add_argument("--measure", choices=defaults.MEASURES, help=f"default: {measure}")
    options.add_tokens(matching, READINGS.get(name, defaults.FINDING))
    options.add_reading(parser)
    options.add_output(parser)


def _add_compare(parser: ArgumentParser, _: str) -> None:
    parser.add_argument("a", metavar="A", help="a text, or the name of a UTF-8 file")
    parser.add_argument("b", metavar="B", help="another of the same kind")
    parser.add_argument("--text", action="store_true", help="A and B are texts, never file names")
    options.add_tokens(parser, defaults.FINDING)
    verdict = parser.add_argument_group("whether dedup would drop B for A")
    options.add_threshold(verdict, defaults.THRESHOLD)
    options.add_passage(verdict)
    options.add_output(parser)


def _add_simhash(parser: ArgumentParser, _: str) -> None:
    parser.add_argument("text", metavar="TEXT", help="the text, or - for standard input")
    parser.add_argument(
        "--bits", type=int, choices=(64, 128), default=64, help="default: %(default)s"
    )


def _add_sql(parser: ArgumentParser, _: str) -> None:
    parser.add_argument("query", metavar="QUERY", help="statements, or - for standard input")
    options.add_output(parser)


_ARGUMENTS = {
    "decontaminate": _add_decontaminate,
    "link": _add_two_tables,
    "nearest": _add_two_tables,
    "compare": _add_compare,
    "simhash": _add_simhash,
    "sql": _add_sql,
}


class Arguments(Namespace):
    """An option that the command does not have is None, like one that was not given."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)


def parse(argv: list[str] | None) -> Arguments:
    parser = ArgumentParser(
        prog="duckdb-minhash",
        description="Find and remove near-duplicate rows in files.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description)
        _ARGUMENTS.get(name, _add_join)(command, name)
    given = Arguments(**vars(parser.parse_args(argv)))
    refuse = commands.choices[given.command].error
    if isinstance(given.second, str):
        given.second = [given.second]
    if given.keep_longest and given.keep_min:
        refuse("--keep-longest takes the place of --keep-min; give one of them")
    if given.date_format and not (given.keep_max or given.keep_min):
        refuse("--date-format needs --keep-max or --keep-min")
    if not given.second and any(v for name, v in vars(given).items() if name.startswith("second_")):
        refuse("the options for a second table need that table")
    if [*(given.files or []), *(given.second or [])].count("-") > 1:
        refuse("standard input can be read only once")
    return given
