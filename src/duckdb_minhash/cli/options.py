"""The groups of options that commands share. It imports only the standard library and defaults."""

import argparse
import codecs
from typing import Any

from .. import defaults

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "lines")


def encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise argparse.ArgumentTypeError(error) from None
    return codecs.lookup(name).name


def add_columns(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("columns (a nested field is written as meta.id)")
    add = group.add_argument
    add(
        "-c",
        "--column",
        metavar="NAME",
        action="append",
        help="the text to compare; repeat it to read several columns as one text",
    )
    add("--id", metavar="NAME", help="a unique key (default: the row's position, from 0)")
    add("--within", metavar="NAME", action="append", help="match only rows that are equal in it")
    return group


def add_ranking(group: Any) -> None:
    add = group.add_argument
    add("--keep-max", metavar="NAME", help="of similar rows, keep the highest or newest")
    add("--keep-min", metavar="NAME", help="of similar rows, keep the lowest or oldest")
    add("--keep-longest", action="store_true", help="of similar rows, keep the longest text")
    add("--date-format", metavar="FORMAT", help="of the dates to rank by, such as %%d.%%m.%%Y")


def add_second_table(parser: argparse.ArgumentParser, prefix: str, title: str) -> None:
    group = parser.add_argument_group(title)

    def add(name: str, help: str, **more: Any) -> None:
        group.add_argument(f"--{prefix}-{name}", dest=f"second_{name}", help=help, **more)

    add("column", "its text (default: as --column)", metavar="NAME", action="append")
    add("id", "its key (default: as --id)", metavar="NAME")
    add("format", "default: from the name, or else as --format", choices=(*FORMATS, "files"))
    add("encoding", "default: as --encoding if the formats agree", metavar="NAME", type=encoding)


def add_tokens(group: Any, reading: defaults.Reading) -> None:
    add = group.add_argument
    add("--tokenizer", choices=defaults.TOKENIZERS, help=f"default: {reading.tokenizer}")
    others = "".join(f"; {name}: {ngram}" for name, ngram in defaults.NGRAMS.items())
    add(
        "--ngram",
        type=int,
        metavar="N",
        help=f"tokens in a window (words: {reading.ngram}{others})",
    )
    add(
        "--normalize",
        action=argparse.BooleanOptionalAction,
        help="ignore case, accents and typography "
        f"(default: {'on' if reading.normalize else 'off'})",
    )


def add_threshold(group: Any, default: float | None, score: str = "similarity") -> None:
    help = f"least {score} (default: {default or 'none'})"
    group.add_argument("-t", "--threshold", type=float, metavar="T", help=help)


def add_passage(group: Any) -> None:
    group.add_argument(
        "--passage",
        type=int,
        metavar="N",
        help="a row stays if it has N tokens in a row that the other lacks; 0 turns that off "
        f"(default: {defaults.PASSAGE})",
    )


def add_bands(group: Any) -> None:
    add = group.add_argument
    add(
        "--recall",
        type=float,
        metavar="R",
        help=f"chance of finding a pair at T; 1 is exact (default: {defaults.RECALL})",
    )
    add("--bands", type=int, metavar="N", help="with --rows, a layout in place of --recall")
    add("--rows", type=int, metavar="N", help="signature positions in a band")
    add(
        "--signatures",
        action=argparse.BooleanOptionalAction,
        help="whether a column of integer lists holds stored signatures",
    )


def add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add(
        "--format",
        choices=(*FORMATS, "files"),
        help="default: from the name; csv for standard input. With files, each file is one row",
    )
    add("--delimiter", metavar="CHAR", help="between fields (default: detected; a tab for TSV)")
    add("--quote", metavar="CHAR", help='around fields (default: " for CSV, none for TSV)')
    add(
        "--encoding",
        type=encoding,
        default="utf-8",
        metavar="NAME",
        help="such as cp1252 or utf-16 (default: %(default)s)",
    )
    add("--skip", type=int, default=0, metavar="N", help="lines to skip above the header")
    add(
        "--keep-bad-rows",
        action="store_true",
        help="count rows that cannot be parsed, and copy them through uncompared",
    )


def add_output(parser: argparse.ArgumentParser, removes: bool = False) -> None:
    add = parser.add_argument_group("output and resources").add_argument
    folder = ", or a folder/ that mirrors the input" if removes else ""
    add(
        "-o",
        "--output",
        metavar="OUT",
        help=f"a file, in the format that its name shows{folder} "
        "(default: a table, or CSV on a pipe)",
    )
    add("--to", choices=FORMATS, help="the output's format, whatever its name")
    if removes:
        add("--removed", metavar="FILE", help="write where each dropped row was, and why it went")
    add("-q", "--quiet", action="store_true", help="no progress bar and no summary")
    add("--memory-limit", metavar="SIZE", help="such as 2GB; beyond it, work spills to $TMPDIR")
    add("--threads", type=int, metavar="N", help="default: one for each core")
