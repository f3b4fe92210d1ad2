"""Default dedup keeps rows that differ, and drops those that do not, through every interface."""

import json

import dedup_cases
import pyarrow as pa
import pytest

import duckdb_minhash as dm
from duckdb_minhash.cli import main
from duckdb_minhash.columns.passages import verdict
from duckdb_minhash.kernels.join import search
from duckdb_minhash.queries.quoting import named


def in_sql(con, texts, options, _):
    con.register("t", pa.table({"id": range(len(texts)), "body": texts}))
    query = f"SELECT id FROM lsh_dedup('t', id, body{named(**options)}) ORDER BY id"
    return [row[0] for row in con.execute(query).fetchall()]


def in_a_frame(_, texts, options, __):
    table = pa.table({"id": range(len(texts)), "body": texts})
    return dm.dedup(table, "body", **options)["id"].to_pylist()


def in_the_command(_, texts, options, folder):
    given, kept = folder / "in.jsonl", folder / "out.jsonl"
    given.write_text("".join(json.dumps({"id": i, "body": x}) + "\n" for i, x in enumerate(texts)))
    flags = [f"--{name}" if x is True else f"--{name}={x}" for name, x in options.items()]
    assert main(["dedup", str(given), "-c", "body", "-q", "-o", str(kept), *flags]) == 0
    return [json.loads(line)["id"] for line in kept.read_text().splitlines()]


def by_verdicts(_, texts, options, __):
    kept = []
    for i, text in enumerate(texts):
        if not any(verdict(texts[other], text, **options).drops for other in kept):
            kept.append(i)
    return kept


@pytest.mark.parametrize("interface", [in_sql, in_a_frame, in_the_command, by_verdicts])
def test_the_right_rows_stay(con, tmp_path, interface):
    for name, (texts, options, kept) in dedup_cases.CASES.items():
        assert interface(con, texts, options, tmp_path) == kept, name


def test_the_earlier_behaviour_can_be_asked_for(con):
    texts = ["Set the cold room to -4 C", "Set the cold room to 4 C"]
    assert in_sql(con, texts, {"tokenizer": "words", "ngram": 2}, None) == [0]


def test_under_words_an_emoji_is_no_token(value):
    assert value("set_jaccard('❤️', '☠️')") is None
    assert value("minhash_tokens('❤️ x', 'words')") == ["\ufe0f", "x"]


def test_the_rule_does_not_apply_to_the_lists_among_json_rows(con):
    rows = [list(range(100)), list(range(110))]
    con.register("t", pa.table({"id": [0, 1], "body": list(map(json.dumps, rows))}))
    assert con.execute("SELECT id FROM lsh_dedup('t', id, body::JSON)").fetchall() == [(0,)]


@pytest.mark.parametrize(
    "own",
    [
        "array_to_string(['w' || hash(hash(i) // 8 + x) % 3000 FOR x IN range(10)], ' ')",
        "repeat(' q' || i // 70, 7) || ' and then the answer is' || repeat(' a' || i % 70, 7)",
    ],
    ids=["its own words", "a shared question and a shared answer"],
)
def test_rows_behind_one_prompt_stay_and_are_not_compared_in_pairs(con, monkeypatch, own):
    prepare, met = search._prepare, []

    def counting(*arguments):
        _, found, _ = prepared = prepare(*arguments)
        met.append(found.lists[found.by_element].sum() + found.lists[found.by_band].sum())
        return prepared

    monkeypatch.setattr(search, "_prepare", counting)
    table = f"WITH t AS (SELECT i, ? || ' ' || {own} AS body FROM range(4900) t(i))"
    kept = con.execute(f"{table} FROM lsh_dedup('t', i, body)", [dedup_cases.PROMPT]).fetchall()
    assert len(kept) == 4900
    assert met[0] < 4900**2 / 4  # every pair would be met in each of 18 bands
