import gzip
import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest
from commands import COMMAND, NEAR, OTHER, RULE, TEXT, rows

from duckdb_minhash.cli import main
from duckdb_minhash.queries import progress


def test_each_search_gives_its_table_and_a_summary(write, run):
    write("a.csv", f"id,body\n10,{TEXT}\n9,{NEAR}\n11,{OTHER}\n12,\n13,?!\n")
    assert rows(run("pairs a.csv -c body --id id")) == [["9", "10", str(37 / 39)]]
    assert run.summary == "5 rows read, 2 without tokens, 1 pair\n"
    (found,) = rows(run("duplicates a.csv -c body --id id --with-text"))
    assert found[:2] + found[3:] == ["10", "9", TEXT, NEAR]
    assert [row[1] for row in rows(run("clusters a.csv -c body"))] == list("00234")
    assert rows(run("profile a.csv -c body -q"))[0][:2] == ["5", "2"]
    assert run.summary == ""


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_dedup_leaves_csv_values_and_odd_headers_as_they_were(write, run, delimiter):
    lines = [",id,price,price,body", f'0,007,1.50,"",{TEXT}', f"1,008,2,,{NEAR}", "2,009,1e3,NULL,"]
    lines = [line.replace(",", delimiter) + "\n" for line in [*lines, '3,010,,true,"a ""b""\nc"']]
    write("a.csv", "".join(lines))
    assert run("dedup a.csv -c body --id id") == "".join(lines[:2] + lines[3:])
    assert run.summary == f"4 rows read, 1 without tokens, 1 dropped {RULE}\n"


def test_dedup_leaves_json_lines_as_they_were(write, run, folder):
    lines = [f'{{"p": 1.50, "body": "{TEXT}"}}\n', f'{{"body":"{NEAR}"}}\n', '{"x": ["\\u00e9"]}\n']
    write("a.jsonl", lines[0] + "\n" + lines[1] + lines[2])
    run("dedup a.jsonl -c body -o b.jsonl")
    assert (folder / "b.jsonl").read_text() == lines[0] + lines[2]


def test_every_line_of_a_log_is_a_row(run, folder):
    lines = ["\n", f'"{TEXT}, a\tb\n', "\n", f'"{TEXT}, a\tb\n', "# NULL \\\n", "  \n"]
    (folder / "a.log.1.gz").write_bytes(gzip.compress("".join(lines).encode()))
    run("dedup a.log.1.gz -o b.log.gz")
    assert gzip.decompress((folder / "b.log.gz").read_bytes()).decode() == "".join(
        lines[:3] + lines[4:]
    )
    assert run.summary == f"6 rows read, 3 without tokens, 1 dropped {RULE}\n"


def test_stray_quotes_in_tsv_do_not_merge_rows(write, run):
    text = 'id\tbody\n1\t"open\n2\t#middle\n3\tclosed"\n'
    write("a.tsv", text)
    assert run("dedup a.tsv -c body --to tsv") == text


def test_parquet_keeps_its_types_and_order_across_a_glob(run):
    for part in range(2):
        duckdb.execute(
            f"COPY (SELECT (i * 1.5)::DECIMAL(9, 2) AS n, 'text ' || (i % 3000) AS \"it's\" "
            f"FROM range({part * 2500}, {part * 2500 + 2500}) t(i)) TO 'part{part}.parquet'"
        )
    run("dedup part*.parquet -c it's -o kept.parquet --memory-limit 500MB")
    expected = duckdb.sql("FROM 'part*.parquet' LIMIT 3000")
    assert duckdb.sql("FROM 'kept.parquet'").types == expected.types
    assert duckdb.sql("FROM 'kept.parquet'").fetchall() == expected.fetchall()


def test_files_are_matched_by_column_name(write, run, fails):
    write("a[1].csv", f"id,body\n1,{TEXT}\n")
    write("a1.csv", f"body,id\n{NEAR},2\n{OTHER},3\n")
    write("c.csv", "id,text\n4,x\n")
    assert rows(run("dedup a[1].csv a1.csv -c body")) == [["1", TEXT], ["3", OTHER]]
    assert "same columns" in fails("dedup a1.csv c.csv -c body")


@pytest.mark.parametrize(
    "low, high",
    [
        ("9", "10"),
        ("9.5", "1e1"),
        ("", "-1"),
        ("2026-9-30", "2026-10-01"),
        ("2026-01-01T12:00:00+05:00", "2026-01-01T08:00:00Z"),
        ("draft", "final"),
    ],
)
def test_keep_max_orders_csv_values_by_their_meaning(write, run, low, high):
    write("a.csv", f"rank,body\n{low},{TEXT}\n{high},{NEAR}\n")
    assert rows(run("dedup a.csv -c body --keep-max rank")) == [[high, NEAR]]


@pytest.mark.parametrize("low, high", [("9", "10"), ("9.0", "10.0"), ("009", "010")])
def test_ids_are_ordered_as_numbers_and_written_as_they_were(write, run, low, high):
    write("a.csv", f"id,body\n{high},{TEXT}\n{low},{TEXT}\n")
    assert rows(run("duplicates a.csv -c body --id id")) == [[high, low, "1.0"]]


def test_json_strings_that_look_like_times_stay_as_written(write, run):
    ids = ["2026-01-01T08:00:00Z", "2026-01-02T08:00:00Z"]
    write("a.jsonl", "".join(json.dumps({"id": id, "body": TEXT}) + "\n" for id in ids))
    assert rows(run("pairs a.jsonl -c body --id id")) == [[*ids, "1.0"]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_title_and_another_encoding_can_be_named(run, fails, folder, encoding):
    text = "Notices\r\nid,body\r\n1,“café” €\r\n2,“café”  €\r\n"
    (folder / "a.csv.gz").write_bytes(gzip.compress(text.encode(encoding)))
    line = "dedup a.csv.gz -c body --skip 1"
    assert run(f"{line} --encoding {encoding}") == "id,body\n1,“café” €\n"
    assert "--encoding" in fails(line)
    assert "must not be an input" in fails(f"{line} --encoding {encoding} -o a.csv.gz")


@pytest.mark.parametrize(
    "more, message",
    [
        ("--encoding nope", "unknown encoding"),
        ("--keep-longest --keep-min n", "give one of them"),
        ("--date-format %d", "needs --keep-max"),
        ("--against-column text", "need that table"),
    ],
)
def test_usage_errors(capsys, more, message):
    with pytest.raises(SystemExit, match="2"):
        main(f"dedup a.csv -c body {more}".split())
    assert message in capsys.readouterr().err


def test_a_tsv_cell_in_quotes_is_not_cut_into_rows(write, run, fails):
    text = 'body\n"Dear customer\nit has shipped"\n"Dear customer\nit was refused"\n'
    write("a.tsv", text)
    assert "--quote" in fails("dedup a.tsv -c body")
    assert run("dedup a.tsv -c body --to tsv", "--quote", '"') == text
    assert len(run("dedup a.tsv -c body --to tsv", "--quote", "").splitlines()) == 4


def test_dedup_leaves_the_objects_of_a_json_array_as_they_were(write, run):
    objects = [{"n": 2**64 + 1, "body": TEXT}, {"n": 2, "body": NEAR}, {"n": 1.5, "body": 42}]
    write("a.json", json.dumps(objects, indent=2))
    assert json.loads(run("dedup a.json -c body --to json")) == objects[::2]
    assert (
        list(map(json.loads, run("dedup a.json -c body --to jsonl").splitlines())) == objects[::2]
    )
    assert [body for _, body in rows(run("dedup a.json -c body"))] == [TEXT, "42"]


def test_a_long_text_is_read(write, run):
    write("a.csv", f"id,body\n1,{'word ' * 600_000}\n2,word\n")
    assert rows(run("pairs a.csv -c body")) == [["0", "1", "1.0"]]


def test_a_file_with_only_a_header_gives_only_a_header(write, run):
    write("a.csv", "id,body\n")
    assert run("dedup a.csv -c body --id id") == "id,body\n"


@pytest.mark.parametrize(
    "text, line, message",
    [
        ("id,body\n1,a\n", "-c bdoy", "got 'bdoy'; the columns are 'id', 'body'"),
        ("id,body\n1,a\n", "", "the columns are 'id', 'body'"),
        ("id,body\n1,a\n1,b\n", "-c body --id id", "id must be unique, got 1 in 2 rows"),
        ("id,body\n1,a\n\n2,b\n1,c\n", "-c body --id id", "repeated is on line 5 of 'a.csv'"),
        ("id,body\n1,a\n,b\n", "-c body --id id", "repeated is on line 3 of 'a.csv'"),
        ("id,body\n1,a,b\n", "-c body --recall 5", "recall must be"),
        ("id,body\n1,a\n", "-c body -t 80", "write 0.8"),
        ("id,body\n1,a\n2,b,c\n3,d\n", "-c body", "line 3 of 'a.csv'"),
        ("id,body\n1,a\n2,b,c\n3,d\n", "-c body --delimiter ,", "line 3 of 'a.csv'"),
        ("", "-c body", "is empty"),
        ("Title,\nid,body\n1,a\n", "-c body", "--skip"),
        ("Title\nid,body\n1,a\n", "-c body", "--skip"),
        ('id,body\n1,"a\n2,b\n', "-c body", "quotes must be closed"),
        ("day,body\n01/02/2026,a\n", "-c body --keep-max day", "got '01/02/2026'"),
        ("id,body\n1,a\n", "-c body -o out.xlsx", "--to"),
        ("id,body\n1,a\n", "-c body -o no/out.csv", "folder must exist"),
        ("id,body\n1,a\n", "-c body --memory-limit lots", "emory"),
        ("id,body\n1,a\n", "missing.csv -c body", "'missing.csv'"),
    ],
)
def test_bad_input_gets_a_message(write, fails, text, line, message):
    write("a.csv", text)
    assert message in fails(f"dedup a.csv {line}")


def test_an_input_is_never_written_over(write, fails, folder, monkeypatch):
    write("a.csv", "body\nx\nx\n")
    (folder / "link.csv").symlink_to("a.csv")
    assert "must not be an input" in fails("dedup a*.csv -c body -o link.csv")
    for query in (
        "SELECT DISTINCT * FROM './a.csv'",
        "-- it's smaller\nSELECT DISTINCT * FROM 'a.csv'",
        "CREATE TABLE t AS FROM read_csv('li' || '*.csv'); SELECT DISTINCT * FROM t",
    ):
        assert "must not be an input" in fails("sql -o a.csv --", query)
    with (folder / "a.csv").open() as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        assert "must not be an input" in fails("dedup - -c body -o a.csv")
    assert (folder / "a.csv").read_text() == "body\nx\nx\n"
    assert sorted(path.name for path in folder.iterdir()) == ["a.csv", "link.csv"]


def test_a_query_may_mention_its_output_without_reading_it(write, run, folder):
    write("~x.csv", "old")
    run("sql -o ~x.csv", "SELECT '~x.csv' AS name")
    assert (folder / "~x.csv").read_text() == "name\n~x.csv\n"


def test_data_cannot_steer_the_terminal(write, run, fails, monkeypatch):
    steering = "\x1b[2J\x9b2J\u202e"
    write("a.csv", f"id,body\n{steering},a{steering}\n{steering},a{steering}\n")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for shown in (
        run("pairs a.csv -c body --with-text"),
        fails("pairs a.csv -c body --id id"),
        fails("sql", "SELECT body::INTEGER FROM 'a.csv'"),
    ):
        assert "2J" in shown and not {"\x1b", "\x9b", "\u202e"} & set(shown)


def test_a_failed_command_leaves_the_old_output_and_nothing_else(write, fails, folder):
    write("out.csv", "old")
    message = fails("sql -o out.csv", "SELECT minhash('a', 300)")
    assert message == "duckdb-minhash sql: minhash: k must be between 1 and 256, got 300\n"
    assert [path.read_text() for path in folder.iterdir()] == ["old"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_command_killed_while_it_writes_leaves_the_old_output_whole(write, folder, stop):
    write("out.csv", "old")
    arguments = ["sql", "SELECT md5(i::VARCHAR) FROM range(1000000000) t(i)", "-o", "out.csv"]
    with subprocess.Popen(
        COMMAND + arguments,
        env={**os.environ, "TMPDIR": str(folder)},
        preexec_fn=lambda: (
            stop == signal.SIGKILL or signal.signal(stop, signal.SIG_DFL)
        ),  # not nohup
    ) as process:
        try:
            deadline = time.monotonic() + 120
            while not any(path.is_file() and path.stat().st_size > 3 for path in folder.iterdir()):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)
            process.send_signal(stop)
            process.wait(60)
        finally:
            process.kill()
    assert (folder / "out.csv").read_text() == "old"
    assert [path.name for path in folder.glob("*.csv")] == ["out.csv"]
    if stop != signal.SIGKILL:
        assert process.returncode == 128 + stop and len(list(folder.iterdir())) == 1


def test_standard_input_is_read(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a b\na b\nc\n")))
    assert run("dedup - --format lines --to lines --removed gone.csv") == "a b\nc\n"
    assert rows(Path("gone.csv").read_text()) == [["-", "2", "1", "-", "1", "0", "1.0"]]


def test_a_terminal_gets_a_table_and_a_progress_bar(write, run, monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    write("a.csv", f"id,body\n1,{TEXT}\n2,{NEAR}\n")
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    assert f"│ {37 / 39} │" in run("pairs a.csv -c body")
    assert "\rsearching " in run.summary
    assert run.summary.endswith("\r2 rows read, 0 without tokens, 1 pair\n")


def test_compare_takes_two_texts_or_two_files(write, run, fails):
    write("a.txt", "red kite")
    write("b.txt", "a red kite flew")
    assert rows(run("compare", "red kite", "a red kite flew"))[0][:3] == ["0.5", "1.0", "0.5"]
    assert rows(run("compare a.txt b.txt"))[0][:3] == ["0.5", "1.0", "0.5"]
    assert "both be files" in fails("compare a.txt c.txt")


@pytest.mark.parametrize(
    "a, b, more, verdict",
    [
        (TEXT, NEAR, "", "drops B: similarity 0.818 as text"),
        (TEXT, NEAR, "-t 0.9", "keeps B: similarity 0.818 as text is under 0.9"),
        (TEXT * 3, TEXT * 3 + " u v w x y z", "", "keeps B: A lacks the passage: u v w x y z"),
        (TEXT * 3 + " u v w x y z", TEXT * 3, "", "drops B: similarity 0.906 as text"),
        ("Café", "cafe", "--normalize", "drops B: similarity 1 as text"),
        ("a", " ", "", "keeps B: a text without tokens matches nothing"),
    ],
    ids=range(6),
)
def test_compare_says_what_dedup_would_do(run, a, b, more, verdict):
    assert rows(run(f"compare {more}", a, b))[0][-1] == verdict


def test_simhash_prints_the_published_fingerprint(run):
    text = "the quick brown fox jumps over the lazy dog"
    assert run("simhash", text) == "cab7991c5475edee\n"
    assert run("simhash --bits 128", text) == "5c9aa96f31a9cd91cab7991c5475edee\n"


def test_sql_writes_the_last_statements_rows(run):
    query = "CREATE TABLE t AS SELECT 'a b' AS s; SELECT set_jaccard(s, 'a') AS j FROM t; -- done"
    assert run("sql", query) == "j\n0.5\n"
    assert run("sql", "CREATE TABLE t (i INTEGER)") == ""


def test_help_loads_no_engine():
    code = (
        "import sys; from duckdb_minhash.cli import main\n"
        "try: main(['dedup', '--help'])\n"
        "finally: print({'duckdb', 'numba', 'numpy', 'pyarrow'} & set(sys.modules))"
    )
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "--keep-max" in out and out.endswith("set()\n")
