import contextlib
import json

import numpy as np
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
