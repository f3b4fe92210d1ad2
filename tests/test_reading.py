"""A value is compared, ranked and written as it stands in the file."""

import csv
import gzip
import io
import json
import os
import tracemalloc
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import OTHER, TEXT, json_lines, read_json_lines, rows
from hypothesis import example, given, settings
from hypothesis import strategies as st

import duckdb_minhash
from duckdb_minhash import MinhashError
from duckdb_minhash.files import storing, streams
from duckdb_minhash.files.reading import Files
from duckdb_minhash.files.staging import stage_files
from duckdb_minhash.queries.ranking import as_rank
from duckdb_minhash.queries.staging import Roles
from duckdb_minhash.queries.workspace import Workspace

QUICK = settings(max_examples=150, deadline=None, derandomize=True, database=None)


def records_of(text, suffix, block, factory):
    path = factory.getbasetemp() / f"generated.{suffix}"
    path.write_bytes(text.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK", block)
        return list(storing.read_records(Files([str(path)], delimiter=","), str(path)))


CELLS = st.text('a,"\n\r é', max_size=4)


@QUICK
@given(
    st.lists(st.tuples(CELLS, CELLS, st.sampled_from(["\n", "\r\n", "\r", "\n \n", ",\n"]))),
    st.integers(1, 60),
)
def test_csv_rows_and_lines_are_those_of_the_csv_module(tmp_path_factory, table, block):
    text = "a,b\n"
    for *cells, end in table:
        csv.writer(line := io.StringIO()).writerow(["x" + cells[0], cells[1]])
        text += line.getvalue()[:-2] + end
    reader, expected, line = csv.reader(io.StringIO(text, newline="")), [], 1
    for row in reader:
        expected += [(line, *row[:2])] * (line > 1 and len(row) > 1)
        line = reader.line_num + 1
    found = records_of(text, "csv", block, tmp_path_factory)
    assert b"".join(raw for part in found for raw in part.raw.to_pylist()) == text.encode()
    assert not any(part.faults for part in found)
    assert expected == [
        (part.lines[i], *(column[i].as_py() or "" for column in part.values))
        for part in found
        for i in part.is_row.nonzero()[0]
    ]


@QUICK
@given(
    st.lists(st.dictionaries(st.just("k"), st.lists(st.text('\\"]}{[,a', max_size=4), max_size=2))),
    st.integers(1, 40),
    st.sampled_from([None, 1]),
)
@example([], 1, None)
def test_a_json_array_is_cut_into_its_objects(tmp_path_factory, objects, block, indent):
    found = records_of(json.dumps(objects, indent=indent), "json", block, tmp_path_factory)
    assert [json.loads(raw) for part in found for raw in part.raw.to_pylist()] == objects


def test_any_bytes_in_a_log_are_compared_and_come_out_as_they_were(write, run):
    kept = b"printf done\\n\nprintf done\nC:\\new\\x.txt\r\n10%\r20%\na \xff\na \xfe\nnul \0\n"
    write("a.log", kept + b"a \xff\r\nlast")
    run("dedup a.log --tokenizer ascii -o b.log")
    assert Path("b.log").read_bytes() == kept + b"last"


@pytest.mark.parametrize("suffix", ["gz", "zst"])
@pytest.mark.parametrize("kind", ["log", "csv", "jsonl"])
def test_a_truncated_file_is_an_error(write, fails, suffix, kind):
    text = "".join(f'{{"line": "{i * 7919}"}}\n' for i in range(9000))
    with pa.output_stream(f"a.{kind}.{suffix}") as out:
        out.write((text if kind == "jsonl" else "line\n" + text).encode())
    write(f"b.{kind}.{suffix}", Path(f"a.{kind}.{suffix}").read_bytes()[:-20])
    assert f"'b.{kind}.{suffix}': Truncated" in fails(f"dedup *.{suffix} -c line")


@pytest.mark.parametrize("more", [{}, {"file_row_number": [7, 7, 7]}])
def test_a_folders_name_does_not_change_a_column(run, more):
    Path("lang=en").mkdir()
    columns = {"lang": ["de", "fr", "fr"], "body": [TEXT] * 3, **more}
    pq.write_table(pa.table(columns), "lang=en/a.parquet")
    assert [row[0] for row in rows(run("dedup lang=en -c body --within lang"))] == ["de", "fr"]


@pytest.mark.parametrize(
    "ids",
    [
        ["00C097CE-7BC7-4B35-9A0C-1E4A5B6C7D8E", "11C097CE-7BC7-4B35-9A0C-1E4A5B6C7D8E"],
        ["09:30", "10:30"],
        [10**22 + 1, 10**22 + 2],
        [2**64 - 2, 2**64 - 1],
        [9, 10],
        [7, "x"],
    ],
)
def test_json_values_stay_as_written(write, run, ids):
    write("a.jsonl", json_lines(*({"id": id, "body": TEXT} for id in ids)))
    assert rows(run("pairs a.jsonl -c body --id id")) == [[*map(str, ids), "1.0"]]
    assert rows(run("dedup a.jsonl -c body --within id")) == [[str(id), TEXT] for id in ids]


def test_json_lists_and_objects_keep_their_types(write, run):
    big = [[10**22 + 1], [10**22 + 2]]
    objects = [{"set": [1, 2], "big": own, "meta": {"at": "09:30", "n": None}} for own in big]
    write("a.jsonl", json_lines(*objects))
    assert len(rows(run("pairs a.jsonl -c set"))) == 1
    run("dedup a.jsonl -c big -o b.parquet")
    assert pq.read_table("b.parquet").to_pylist() == [
        own | {"big": json.dumps(own["big"])} for own in objects
    ]


def test_json_ranks_by_meaning_with_an_empty_value(write, run):
    write("a.jsonl", json_lines(*({"k": k, "body": TEXT} for k in (9, 10, ""))))
    assert rows(run("dedup a.jsonl -c body --keep-max k")) == [["10", TEXT]]


def test_a_field_that_first_appears_late_is_found(write, run, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK", 64)
    monkeypatch.setattr(storing, "_WAVE", 64)
    write("a.jsonl", json_lines(*[{"n": 1}] * 20, {"body": TEXT}, {"body": TEXT}))
    assert rows(run("pairs a.jsonl -c body")) == [["20", "21", "1.0"]]


def test_json_lines_named_json_stay_lines_and_any_case_compresses(write, run):
    lines = f'{{"p": 0.50, "body": "{TEXT}"}}\n{{"body": "{OTHER}"}}\n'
    write("a.json.gz", gzip.compress((lines * 2).encode()))
    run("dedup a.json.gz -c body -o b.json.gz")
    assert gzip.decompress(Path("b.json.gz").read_bytes()).decode() == lines
    run("duplicates a.json.gz -c body -o O.CSV.GZ")
    assert rows(gzip.decompress(Path("O.CSV.GZ").read_bytes()).decode())[0] == ["2", "0", "1.0"]


@pytest.mark.parametrize(
    "text",
    [
        "id,body\r\n1,a b\n2,a b\r3,c\r\n",
        "\n\nid,body\n1,a b\n   \n2,a b\n\n3,c",
        "id,body\n,\n1,a b\n,,,\n2,a b\n3,c\n , \n",
        "\ufeffid,body\n1,a b,\n2,a b,,\n3,c\n",
        'id, "body"\r\n1, "a, ""b""\nc"\r\n2,"a, ""b""\nc"\r\n3, "c" d',
        ' id , body\n"1","a b"\n2,a b\n3,c\n',
    ],
)
def test_untidy_csv_gives_the_result_of_a_clean_one(write, run, text):
    write("a.csv", text)
    assert rows(run("clusters a.csv -c body --id id")) == [list("112"), list("212"), list("331")]
    assert rows(run("duplicates a.csv -c body")) == [["1", "0", "1.0"]]


def test_one_column_is_not_cut_at_commas_and_keeps_its_missing_values(write, run):
    write("a.csv", 'body\nyes, but; no\n\n"yes, but; no"\n')
    assert run("dedup a.csv -c body") == "body\nyes, but; no\n\n"


@pytest.mark.parametrize("kind", ["csv", "jsonl", "json", "csv.gz", "parquet"])
def test_an_empty_shard_is_no_row(write, run, kind):
    duckdb.execute(f"COPY (SELECT 'a b' AS body FROM range(2)) TO 'b.{kind}'")
    write(f"a.{kind}", "")
    write(f"c.{kind}", "")
    assert rows(run(f"duplicates *.{kind} -c body")) == [["1", "0", "1.0"]]
    assert rows(run(f"dedup *.{kind} -c body")) == [["a b"]]


@pytest.mark.parametrize(
    "kind, good, bad, message",
    [
        ("csv", "a,b\n1,2\n", 'a,b\n1,"x\n\ny"\n\n2\n', "line 6 of 'b.csv': a row must have"),
        ("csv", "a,b\n1,2\n", 'a,b\n1,"x\n2,"y"\n3,z\n', "line 2 of 'b.csv': quotes must be"),
        ("csv", "a,b\n1,2\n", b'a,b\n1,"x\ny"\n2,caf\xe9\n', "line 4 of 'b.csv': it is not utf-8"),
        ("jsonl", '{"b": "x"}\n', '{"b": "x"}\n\n{"b": "\\ud83d"}\n', "line 3 of 'b.jsonl'"),
        ("jsonl", '{"b": "x"}\n', '{"b": "x"}\n[1]\n', "line 2 of 'b.jsonl': a row must be one"),
        ("json", "[]", '[\n{"b": "x"},\n{"b": x}]', "line 3 of 'b.json'"),
        ("json", "[]", '[\n{"b": "x"},\n{"b": "', "line 3 of 'b.json'"),
        ("json", "[]", '[{"b": "x"},\n7, {"b": "y"}]', "line 2 of 'b.json'"),
    ],
)
def test_an_error_names_its_file_and_line(write, fails, kind, good, bad, message):
    for name, text in zip("abc", (good, bad, good), strict=True):
        write(f"{name}.{kind}", text)
    assert message in fails(f"dedup *.{kind} -c b")


def test_a_damaged_parquet_file_is_named(write, fails):
    duckdb.execute("COPY (SELECT 'a b' AS body) TO 'a.parquet'")
    write("b.parquet", Path("a.parquet").read_bytes()[:-9])
    assert "cannot read 'b.parquet'" in fails("dedup *.parquet -c body")


def test_a_file_may_grow_but_not_change_between_two_passes(write):
    write("a.log", "a\nb\n")
    files = Files(["a.log"])
    assert list(streams.blocks(files, "a.log")) == [b"a\nb\n"]
    with Path("a.log").open("a") as log:
        log.write("c\n")
    assert list(streams.blocks(files, "a.log")) == [b"a\nb\n"]
    os.truncate("a.log", 2)
    with pytest.raises(MinhashError, match="must not change"):
        list(streams.blocks(files, "a.log"))


@pytest.mark.parametrize("kind", ["parquet", "csv", "jsonl"])
def test_no_setting_changes_a_rows_position(folder, monkeypatch, kind):
    monkeypatch.setattr(streams, "BLOCK", 1 << 16)
    monkeypatch.setattr(storing, "_WAVE", 1 << 19)
    paths = [f"{part}.{kind}" for part in range(3)]
    for part, path in enumerate(paths):
        numbers = f"SELECT i::VARCHAR AS n FROM range({part * 50000}, {part * 50000 + 50000}) t(i)"
        duckdb.execute(
            f"COPY ({numbers}) TO '{path}' {'(row_group_size 2048)' * (kind == 'parquet')}"
        )
    with duckdb.connect(config={"threads": 4, "preserve_insertion_order": False}) as con:
        con.execute("SET default_order = 'DESC'; SET integer_division = true")
        table = stage_files(Workspace(con), Files(paths), Roles("n"))
        right = f"SELECT count(*) FROM {table.view} WHERE row_position = row_column::BIGINT"
        assert con.execute(right).fetchall() == [(150000,)]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Pacific/Auckland"])
@pytest.mark.parametrize(
    "ordered",
    [
        ["2026-03-29", "2026-03-29 02:30", "2026-03-29T03:10:00"],
        ["2026-01-01 12:00+05:30", "2026-01-01 07:00", "2026-01-01T03:00:00-0500"],
        ["2026-01-01 12:00:00 Asia/Tokyo", "2026-01-01 04:00:00 UTC"],
        ["2026-01-01T00:00:00.000000001Z", "2026-01-01T00:00:00.00000001Z"],
        ["1700000000.000000001", "1700000000.000000002"],
        [str(10**22 + 1), str(10**22 + 2)],
        ["9:30", "10:15:01"],
        ["Z", "a"],
    ],
)
def test_text_has_one_order_under_any_zone_and_collation(zone, ordered):
    with duckdb.connect() as con:
        con.execute(f"SET TimeZone = '{zone}'; SET default_collation = 'nocase'")
        con.execute("CREATE TABLE t AS SELECT unnest(?) AS c", [ordered[::-1]])
        rank = as_rank(Workspace(con), "t", "c", "c")
        found = con.execute(f"SELECT c, rank() OVER (ORDER BY {rank}) FROM t ORDER BY 2").fetchall()
    assert found == [(text, place) for place, text in enumerate(ordered, 1)]


def test_a_date_format_must_fit_every_date(write, run, fails):
    write("a.csv", f"seen,body\n31.01.2020,{TEXT}\n01.12.2025,{TEXT}\n,{TEXT}\n")
    line = "dedup a.csv -c body --keep-max seen"
    assert rows(run(f"{line} --date-format %d.%m.%Y")) == [["01.12.2025", TEXT]]
    assert "--date-format" in fails(line)
    assert "got '31.01.2020'" in fails(f"{line} --date-format %m.%d.%Y")


def test_nested_fields_are_found_and_a_columns_own_name_wins(write, run, fails):
    objects = [{"meta": {"id": n, "a/b": TEXT}, "x.y": -n, "x": {"y": 0}} for n in (10, 9)]
    write("a.jsonl", json_lines(*objects))
    pq.write_table(pa.Table.from_pylist(objects), "a.parquet")
    for name in ("a.jsonl", "a.parquet"):
        assert rows(run(f"duplicates {name} -c meta.a/b --id meta.id")) == [["10", "9", "1.0"]]
        assert rows(run(f"duplicates {name} -c meta.a/b --id x.y")) == [["-9", "-10", "1.0"]]
        assert "got 'meta.di'" in fails(f"dedup {name} -c meta.di")
        run(f"dedup {name} -c meta.a/b --id meta.id -o b.jsonl")
        assert read_json_lines("b.jsonl") == objects[1:]


def test_only_a_few_blocks_are_in_memory_however_long_the_file(write, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK", 1 << 16)
    monkeypatch.setattr(storing, "_WAVE", 1 << 18)
    write("a.jsonl", json_lines({"body": TEXT}) * 40_000)
    with duckdb.connect() as con:
        stage_files(Workspace(con), Files(["a.jsonl"]), Roles("body"))  # loads what it needs
        tracemalloc.start()
        try:
            table = stage_files(Workspace(con), Files(["a.jsonl"]), Roles("body"))
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert table.starts[-1] == 40_000
    assert peak < Path("a.jsonl").stat().st_size / 4


def test_compressed_bytes_are_not_taken_for_lines(write, fails):
    write("a.log", gzip.compress(b"a\na\n"))
    assert "got compressed data" in fails("dedup a.log")


def test_progress_is_the_share_of_a_file_that_was_read(write, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK", 2)
    write("a.log", "a\nb\nc\nd\n")
    files = Files(["a.log"])
    shares = [files.shares_read["a.log"] for _ in streams.blocks(files, "a.log")]
    assert shares == [0.25, 0.5, 0.75, 1]


def test_a_frame_function_reads_a_folder_as_the_command_does(write):
    write("in/a.jsonl", json_lines({"meta": {"k": "9"}, "body": TEXT}, {"body": OTHER}))
    write("in/b.jsonl", json_lines({"meta": {"k": "10"}, "body": TEXT, "n": [1]}))
    kept = duckdb_minhash.dedup("in", "body", keep_max="meta.k")
    assert kept.columns == ["meta", "body", "n"]
    assert kept.fetchall() == [(None, OTHER, None), ({"k": "10"}, TEXT, [1])]


@pytest.mark.parametrize(
    "ranks",
    [
        pa.DictionaryArray.from_arrays([0, 2, 1, None], ["low", "mid", "high"], ordered=True),
        pa.array([1, 3, 2, None], pa.timestamp("ns", "Asia/Tokyo")),
    ],
    ids=["categories", "nanoseconds"],
)
def test_parquet_ranks_as_the_frame_that_it_was(run, ranks):
    table = pa.table({"n": range(4), "k": ranks, "body": [TEXT] * 4})
    pq.write_table(table[:1], "a.parquet")
    pq.write_table(table[1:], "b.parquet", row_group_size=2)
    run("dedup *.parquet -c body --keep-max k -o c.jsonl")
    assert [(row["n"], len(row)) for row in read_json_lines("c.jsonl")] == [(1, 3)]


def test_a_collation_does_not_merge_the_names_of_fields(write):
    write("a.jsonl", json_lines({"e": "x"}, {"é": "y"}))
    with duckdb.connect() as con:
        con.execute("SET default_collation = 'noaccent'")
        assert stage_files(Workspace(con), Files(["a.jsonl"]), Roles("e"), True).names == ["e", "é"]
