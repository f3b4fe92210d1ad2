"""Folders in and out, the record of what was removed, and bad rows."""

import gzip
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import NEAR, OTHER, RULE, TEXT, contents, read_json_lines, rows


def line(id, text, end="\n"):
    return f'{{"text":  "{text}", "meta": {{"id": {json.dumps(id)}}}, "p": 0.50}}{end}'


def test_shards_leave_as_shards_with_a_record_of_each_drop(write, run):
    first, second = line("a", TEXT, "\r\n") + "\n", line("d", OTHER, "")
    write("shards/0.jsonl", first + line("b", TEXT))
    write("shards/x/1.json.gz", gzip.compress(("\n" + line("c", NEAR) + second).encode()))
    write("shards/x/2.jsonl.zst", pa.compress(line("e", OTHER).encode(), "zstd", asbytes=True))
    write("shards/3.jsonl", "")
    write("shards/README.md", "about")
    Path("shards/x/up").symlink_to("..")
    before = contents("shards")
    for _ in range(2):
        run("dedup shards/ -c text --id meta.id -o clean/ --removed removed.jsonl")
    assert run.summary == f"5 rows read from 4 files, 0 without tokens, 3 dropped {RULE}\n"
    assert {
        name: pa.input_stream(f"clean/{name}").read().decode() for name in contents("clean")
    } == {
        "0.jsonl": first,
        "x/1.json.gz": "\n" + second,
        "x/2.jsonl.zst": "",
        "3.jsonl": "",
    }
    removed = read_json_lines("removed.jsonl")
    assert list(removed[0]) == [
        "file",
        "line",
        "id",
        "kept_file",
        "kept_line",
        "kept_id",
        "similarity",
    ]
    assert [list(record.values())[:6] for record in removed] == [
        ["shards/0.jsonl", 3, "b", "shards/0.jsonl", 1, "a"],
        ["shards/x/1.json.gz", 2, "c", "shards/0.jsonl", 1, "a"],
        ["shards/x/2.jsonl.zst", 1, "e", "shards/x/1.json.gz", 3, "d"],
    ]
    assert [record["similarity"] == 1 for record in removed] == [True, False, True]
    assert contents("shards") == before
    assert sorted(path.name for path in Path().iterdir()) == ["clean", "removed.jsonl", "shards"]


@pytest.mark.parametrize(
    "encoding, mark, option",
    [("utf-8", "\ufeff", "utf-8"), ("cp1252", "", "cp1252"), ("utf-16-be", "\ufeff", "utf-16")],
)
def test_a_spreadsheet_comes_back_as_it_was(write, run, encoding, mark, option):
    head = f'{mark}name;city;phone\r\n"Zoë\nLtd";Köln;007\r\n'
    other = '"Zoë\nLtd";Bonn;+49 1\r\n'
    write("in/a.csv", f'{head}"Zoë\nLtd";Köln;1.50\r\n{other}'.encode(encoding))
    command = f"dedup in -c name -c city --encoding {option}"
    run(f"{command} -o b.csv --removed gone.csv")
    run(f"{command} -o out/")
    assert Path("b.csv").read_bytes() == contents("out")["a.csv"] == (head + other).encode(encoding)
    assert rows(Path("gone.csv").read_text()) == [
        ["in/a.csv", "4", "1", "in/a.csv", "2", "0", "1.0"]
    ]


def test_files_without_a_last_line_end_are_not_run_together(write, run):
    write("a.txt", "a\nb")
    write("b.txt", "a\nc")
    assert run("dedup a.txt b.txt a.txt --to lines") == "a\nb\nc"


def test_parquet_keeps_its_schema_metadata_and_compression(run):
    Path("in").mkdir()
    frame = pd.DataFrame(
        {
            "body": [TEXT, TEXT, OTHER],
            "kind": pd.Categorical(["b", "a", "a"], ["b", "a"], ordered=True),
            "wait": pd.to_timedelta([1, 2, 3], "s"),
            "at": pd.date_range("2026-01-01", periods=3, tz="Asia/Tokyo"),
        },
        pd.Index([7, 8, 9], name="key"),
    )
    frame.to_parquet("in/a.parquet", compression="zstd", row_group_size=2)
    run("dedup in -c body -o out/ --removed gone.csv")
    run("dedup in -c body -o one.parquet")
    for path in ("out/a.parquet", "one.parquet"):
        pd.testing.assert_frame_equal(pd.read_parquet(path), frame.loc[[7, 9]])
        assert pq.read_metadata(path).metadata == pq.read_metadata("in/a.parquet").metadata
        assert pq.read_metadata(path).row_group(0).column(0).compression == "ZSTD"
    assert rows(Path("gone.csv").read_text())[0][:3] == ["in/a.parquet", "2", "1"]


@pytest.mark.parametrize(
    "values", ["uuid(), '{}'::JSON, MAP {1: [2.5]}", "INTERVAL 3 MONTH", "'01:00:00+00'::TIMETZ"]
)
def test_parquet_keeps_types_that_arrow_lacks(run, values):
    select = f"SELECT {values}, (i // 2)::VARCHAR AS body FROM range(4) t(i)"
    duckdb.execute(f"COPY ({select}) TO 'a.parquet' (kv_metadata {{source: 'crawl'}})")
    run("dedup a.parquet -c body -o out/")
    before, after = duckdb.sql("FROM 'a.parquet'"), duckdb.sql("FROM 'out/a.parquet'")
    assert (after.types, after.fetchall()) == (before.types, before.fetchall()[::2])
    assert pq.read_metadata("out/a.parquet").metadata == pq.read_metadata("a.parquet").metadata


@pytest.mark.parametrize(
    "more, message",
    [
        ("in -o in/", "must not be an input"),
        ("in -o in/clean/", "must not be an input"),
        ("in/*.txt -o in", "must not be an input"),
        ("in -o notes/", "got 'notes/mine.md'"),
        ("in -o out/ --to csv", "keeps the input's formats"),
        ("in -o out/ --removed in/a.txt", "must not be an input"),
        ("in -o b.txt --removed ./b.txt", "must not be the output"),
        ("in --removed -", "both go to standard output; give -o"),
        ("in --against in/a.txt", "must not name an input"),
        ("in -o out/ --removed gone.txt", "plain lines hold one column"),
    ],
)
def test_an_output_that_would_destroy_something_is_refused(write, fails, more, message):
    write("in/a.txt", "a\na\n")
    write("notes/mine.md", "mine")
    before = contents(".")
    assert message in fails(f"dedup {more}")
    assert contents(".") == before and not Path("out").exists()


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_run_that_is_killed_leaves_no_folder_that_looks_complete(write, folder, stop):
    write("in/a.txt", "a\na\n")
    write("in/b.txt", "b\n")
    code = (
        "import os, sys, time; from duckdb_minhash import cli\n"
        "from duckdb_minhash.files import copying\n"
        f"copying.settle = lambda path: (os.kill(os.getpid(), {int(stop)}), time.sleep(0.1))\n"
        "sys.exit(cli.main('dedup in -o out/ --removed gone.csv --threads 1'.split()))"
    )
    done = subprocess.run([sys.executable, "-c", code], env={**os.environ, "TMPDIR": str(folder)})
    assert done.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
    assert not Path("out").exists() and not Path("gone.csv").exists()
    assert stop == signal.SIGKILL or [path.name for path in folder.iterdir()] == ["in"]


@pytest.mark.parametrize(
    "name, lines",
    [
        (
            "a.jsonl",
            [b'{"id": 1, "b": "x"}\n', b'{"b": "\\ud83d"}\n', b'{"id": 2, "b": "x"}\n', b"{\xff"],
        ),
        ("a.csv", [b"id,b\n1,x\n", b"3,x,y\n", b"2,x\n", b"4,caf\xe9\n"]),
    ],
)
def test_bad_rows_can_be_copied_through(write, run, fails, name, lines):
    write(name, b"".join(lines))
    command = f"dedup {name} -c b --id id"
    assert "--keep-bad-rows" in fails(f"{command} -o out/")
    run(f"{command} -o out/ --keep-bad-rows")
    assert contents("out") == {name: b"".join(lines[:2] + lines[3:])}
    assert run.summary.startswith(
        "4 rows read, 0 without tokens, 2 bad rows not compared, 1 dropped"
    )
    assert "own format" in fails(f"{command} -o b.parquet --keep-bad-rows")


def test_each_file_can_be_a_row(write, run):
    sources = {"a.py": TEXT.encode(), "x/b.py": TEXT.encode(), "x/c.py": b"caf\xe9", "d.py": b""}
    for name, text in sources.items():
        write(f"src/{name}", text)
    found = run("duplicates src/**/*.py --format files")
    assert rows(found) == [["src/x/b.py", "src/a.py", "1.0"]]
    run("dedup src --format files -o out/")
    assert contents("out") == {name: text for name, text in sources.items() if name != "x/b.py"}


def test_the_longest_of_similar_rows_can_be_kept(write, run):
    write("a.csv", f"n,body\n1,{NEAR}\n1,{TEXT}\n0,{TEXT}!\n")
    command = "dedup a.csv -c body -t 0.7 --keep-longest"
    assert rows(run(command)) == [["0", f"{TEXT}!"]]
    assert rows(run(f"{command} --keep-max n")) == [["1", TEXT]]
