import contextlib
import json
import re

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import pyplot
from pages import ROOT

import duckdb_minhash as dm

TEXT = "the river path between the old mill and the stone bridge is closed until the end of April"
NEAR = TEXT.replace("April", "May")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def test_review_marks_what_differs_and_escapes_the_rest():
    start = "<script>&\x1b[2J café "
    table = pa.table({"id": ["<i>", "b"], "body": [start + TEXT, start + NEAR]})
    shown = dm.review(table, "body", id="id")
    page, text = shown._repr_html_(), str(shown)
    assert page.count("<mark>") == 2 and "<mark>April</mark>" in page and "<mark>May</mark>" in page
    assert "&lt;script&gt;&amp;" in page and "<script>" not in page and "<i>" not in page
    assert text.count("[[") == 2 and "[[April]]" in text and "[[May]]" in text
    assert "\x1b" not in text


def test_review_samples_from_the_least_similar_upwards():
    table = pa.table({"tags": [list(range(i, i + 50)) for i in range(20)] + [[-1]] * 20})
    every = sorted(dm.pairs(table, "tags")["similarity"].to_pylist())
    shown = dm.review(table, "tags", n=5)
    assert shown.total == len(every) == 85 + 190
    assert [pair.similarity for pair in shown.pairs] == every[:85:17]


def test_review_of_dropped_rows_follows_dedup():
    middle = " ".join(f"w{i}" for i in range(500))
    table = pa.table({"body": [f"old {middle}", f"new {middle}"], "day": [1, 2]})
    shown = dm.review(table, "body", dropped=True, keep_max="day")
    assert [pair[:2] for pair in shown.pairs] == [(0, 1)]
    assert "dropped 0" in str(shown) and "…" in str(shown) and "w250" not in str(shown)
    assert str(dm.review(table, "body", threshold=1)) == "No pairs reach the threshold."


def marked(shown):
    """What is marked on each side of the first pair."""
    cells = shown._repr_html_().split("<td")[2:4]
    return [re.findall("<mark>(.*?)</mark>", cell) for cell in cells]


def result(a, b, similarity=0.9):
    names = ["id", "duplicate_of", "similarity", "text", "kept_text"]
    return pa.table([[1], [0], [similarity], [a], [b]], names)


@pytest.mark.parametrize(
    "a, b, expected",
    [
        ("john smith ltd", "smith john ltd", [[], []]),
        ("it is -18 C in C++", "it is 18 C in C#", [["-18", "C++"], ["18", "C#"]]),
        ("very very good", "very good", [["very"], []]),
        ("cafe\u0301 open", "caf\u00e9\u200b shut", [["open"], ["shut"]]),
        (["red kite", "owl", None], ["owl", "red"], [["red kite", "NULL"], ["red"]]),
    ],
)
def test_a_review_of_dropped_rows_marks_the_tokens_that_one_side_lacks(a, b, expected):
    shown = dm.review(result(a, b))
    assert marked(shown) == expected
    assert ("no token differs" in str(shown)) == (expected == [[], []])


def test_a_review_of_words_marks_neither_repeats_nor_punctuation():
    table = pa.table({"body": ["john smith, smith ltd", "smith john ltd london"]})
    assert marked(dm.review(table, "body", threshold=0.5)) == [[], ["london"]]
    assert marked(dm.review(table, "body", threshold=0.3, tokenizer="chars")) == [[], ["london"]]


@pytest.mark.parametrize("kind", [pa.table, pa.Table.to_pandas, pl.from_arrow, duckdb.from_arrow])
def test_a_result_is_reviewed_like_the_search_that_gave_it(kind):
    table = pa.table({"body": [TEXT, "other", NEAR, TEXT]})
    found = dm.pairs(kind(table), "body", with_text=True)
    assert str(dm.review(found)) == str(dm.review(table, "body"))
    assert [pair[:3] for pair in dm.review(found, threshold=0.9).pairs] == [(0, 3, 1)]
    bars = dm.plot_similarities(found).patches
    assert [(round(bar.get_x(), 2), bar.get_height()) for bar in bars] == [(0.86, 2), (0.98, 1)]


def test_a_result_without_texts_says_how_to_get_them():
    shown = dm.review(dm.pairs(pa.table({"body": [TEXT, NEAR]}), "body"))
    assert "with_text=True" in str(shown) and "similarity 0.875\nid 0 " in str(shown)


@pytest.mark.parametrize(
    "data, options, message",
    [
        (pa.table({"body": ["a"]}), {}, "data must be a result of .* got the columns 'body'"),
        (result("a", "b"), {"within": "id"}, "within needs a table and a column"),
        (result("a", "b"), {"column": "text", "keep_max": "id"}, "keep_max needs dropped=True"),
        ("a.csv", {}, "a path needs the column to compare"),
    ],
)
def test_options_that_would_be_ignored_are_errors(data, options, message):
    with pytest.raises(dm.MinhashError, match=f"^review: .*{message}"):
        dm.review(data, **options)


def test_the_plot_of_dropped_rows_counts_what_dedup_drops():
    table = pa.table({"tags": [list(range(i, i + 20)) for i in (0, 0, 1, 2, 4, 9)]})
    x, y = dm.plot_dropped(table, "tags", thresholds=[1, 0.5, 0.9, 0.8]).lines[0].get_data()
    assert list(zip(x, y, strict=True)) == [(0.5, 4), (0.8, 3), (0.9, 2), (1, 1)]
    assert list(y) == [len(dm.duplicates(table, "tags", threshold=at)) for at in x]


def test_the_band_curve_is_that_of_the_layout_in_use(con):
    ((bands, rows),) = con.sql('SELECT bands, "rows" FROM lsh_plan(0.7)').fetchall()
    x, y = dm.plot_bands(0.7).lines[0].get_data()
    np.testing.assert_allclose(y, 1 - (1 - x**rows) ** bands, atol=1e-12)


def test_the_histogram_counts_every_pair_in_its_bin():
    table = pa.table({"body": [TEXT, TEXT, NEAR, "other"]})
    bars = dm.plot_similarities(table, "body").patches
    assert [(round(bar.get_x(), 2), bar.get_height()) for bar in bars] == [(0.86, 2), (0.98, 1)]
    assert not dm.plot_similarities(table[2:], "body").patches


def test_the_notebook_runs():
    folder, namespace = ROOT / "docs/examples", {}
    cells = json.loads((folder / "dedup.ipynb").read_text("utf-8"))["cells"]
    with contextlib.chdir(folder):
        for cell in cells:
            if cell["cell_type"] == "code":
                exec("".join(cell["source"]), namespace)
    assert namespace["clean"]["id"].tolist() == [3, 5, 6, 7, 8]
