"""The commands and options that take a second table."""

from pathlib import Path

import pytest
from commands import NEAR, OTHER, TEXT, contents, json_lines, read_json_lines, rows

QUESTION = "which river flows through the old city of Lima"


def test_decontaminate_drops_each_holder_once_and_names_its_best_passage(write, run):
    clean = {"text": TEXT, "meta": {"id": "a"}}
    write(
        "shards/0.jsonl",
        json_lines(clean, {"text": f"Quiz: {QUESTION.upper()}? {OTHER}", "meta": {"id": "b"}}),
    )
    write("shards/1.jsonl", json_lines({"text": "so, who wrote Emma?", "meta": {"id": "c"}}))
    write(
        "eval.jsonl", json_lines(*({"q": q} for q in (f"{OTHER} now", QUESTION, "Who wrote Emma")))
    )
    options = "-c text --id meta.id --against eval.jsonl --against-column q"
    run(f"decontaminate shards/ {options} -o clean/ --removed removed.jsonl")
    assert contents("clean") == {"0.jsonl": json_lines(clean).encode(), "1.jsonl": b""}
    assert [list(record.values()) for record in read_json_lines("removed.jsonl")] == [
        ["shards/0.jsonl", 2, "b", "eval.jsonl", 2, 1, 1.0, QUESTION],
        ["shards/1.jsonl", 1, "c", "eval.jsonl", 3, 2, 1.0, "Who wrote Emma"],
    ]
    assert run.summary == (
        "3 rows read from 2 files against 3, 0 without tokens, 2 dropped "
        "(each holds 0.5 or more of a passage)\n"
    )
    assert len(rows(run(f"decontaminate shards/ {options} --no-normalize -t 1"))) == 3


@pytest.mark.parametrize("old", ["9", "old"])
def test_rows_of_against_come_first_whatever_their_ids(write, run, old):
    write("new.csv", f"id,body\n10,{OTHER}\n9,{OTHER}\n1,{TEXT}\n")
    write("old.csv", f"key;text\n{old};{TEXT}\n")
    options = "-c body --id id --against old.csv --against-column text --against-id key"
    assert rows(run(f"dedup new.csv {options} --removed gone.csv")) == [["9", OTHER]]
    assert rows(Path("gone.csv").read_text()) == [
        ["new.csv", "2", "10", "new.csv", "3", "9", "1.0"],
        ["new.csv", "4", "1", "old.csv", "2", old, "1.0"],
    ]
    assert rows(run(f"duplicates new.csv {options} --with-text")) == [
        ["1", old, "1.0", "true", TEXT, TEXT],
        ["10", "9", "1.0", "false", OTHER, OTHER],
    ]


def test_against_needs_no_column_to_rank_by(write, run):
    write("new.csv", f"n,body\n1,{OTHER}\n2,{OTHER}\n3,{TEXT}\n")
    write("old.txt", f"{NEAR}\n")
    for keep in ("--keep-max n", "--keep-max n --keep-longest"):
        assert rows(run(f"dedup new.csv -c body --against old.txt {keep}")) == [["2", OTHER]]


def test_link_gives_every_row_once_and_leaves_values_alone(write, run, fails):
    write("ours.csv", "phone,name\n007,Café Mühle\n008,North Gate Books\n")
    write("theirs.csv", "company;no\nHarbour Cycles;01\nCAFE MUHLE;02\n".encode("utf-16"))
    command = "link ours.csv theirs.csv -c name --id phone --right-encoding utf-16"
    assert "--right-column" in fails(command)
    assert rows(run(f"{command} --right-column company --right-id no")) == [
        ["007", "02", "1.0"],
        ["008", "", ""],
        ["", "01", ""],
    ]
    assert run.summary == "2 rows read against 2, 0 without tokens, 1 link\n"


def test_nearest_searches_another_table_or_its_own(write, run):
    write("a.txt", "a b c d\na b c\nd\n")
    write("b.txt", "a\na b\n")
    assert rows(run("nearest b.txt a.txt")) == [
        ["0", "1", str(1 / 3), "1"],
        ["1", "1", str(2 / 3), "1"],
    ]
    assert rows(run("nearest a.txt --top 2 -t 0.2"))[:2] == [
        ["0", "1", "0.75", "1"],
        ["0", "2", "0.25", "2"],
    ]


def test_passage_and_normalize_reach_the_search(write, run):
    write("a.txt", f"{TEXT * 3}\n{TEXT * 3} u v w x y z\n{TEXT.upper() * 3}\n")
    assert rows(run("duplicates a.txt")) == []
    assert [row[0] for row in rows(run("duplicates a.txt --passage 0"))] == ["1"]
    assert run.summary.endswith("1 to drop (similarity 0.8 or more)\n")
    assert [row[0] for row in rows(run("duplicates a.txt --normalize"))] == ["2"]
