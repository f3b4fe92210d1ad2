"""Running the command in a scratch folder."""

import contextlib
import csv
import io
import json
import sys
from pathlib import Path

import pytest

from duckdb_minhash.cli import main

TEXT = (
    "walkers and cyclists should follow the yellow signs along the upper road and allow ten more "
    "minutes for their trip because workers are laying new gravel and so the river path between "
    "the old mill and the stone bridge is closed until the end of April"
)
NEAR = TEXT.replace("April", "May")
OTHER = "garden waste is collected every second Thursday"
RULE = "(similarity 0.8 or more, and no passage of 6 tokens of their own)"
COMMAND = [sys.executable, "-m", "duckdb_minhash.cli"]


@pytest.fixture
def folder(tmp_path):
    with contextlib.chdir(tmp_path):
        yield tmp_path


@pytest.fixture
def write(folder):
    def write(name, text):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)

    return write


@pytest.fixture
def run(capsys, folder):
    def run(line, *more):
        status = main([*line.split(), *more])
        out, run.summary = capsys.readouterr()
        assert status == 0, run.summary
        return out

    return run


@pytest.fixture
def fails(capsys, folder):
    def fails(line, *more):
        assert main([*line.split(), *more]) == 1
        out, message = capsys.readouterr()
        assert out == ""
        assert "Traceback" not in message and "UDF" not in message
        return message

    return fails


def rows(text):
    return list(csv.reader(io.StringIO(text)))[1:]


def json_lines(*objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def read_json_lines(path):
    return list(map(json.loads, Path(path).read_text().splitlines()))


def contents(folder):
    files = filter(Path.is_file, Path(folder).rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
