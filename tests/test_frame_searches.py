"""The exact searches, and dedup's newer options, on frames."""

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import pyplot
from test_frames import rows

import duckdb_minhash as dm

KINDS = [pa.table, pa.Table.to_pandas, pl.from_arrow, duckdb.from_arrow]
OURS = pa.table({"name": ["Café Müller", "Harbour Books", "Zinc"], "city": ["Bonn", "Hull", None]})
THEIRS = pa.table(
    {"key": [2**60 + 1, 7, 9], "title": ["harbour books hull", "CAFE MULLER BONN", "Oak Dairy"]}
)
BIRDS = pa.table({"body": ["red kite", "red kite flew", "red owl", "gull"]})
PROMPT = " ".join(f"rule{i}" for i in range(200))


@pytest.mark.parametrize("kind", KINDS)
def test_link_has_every_row_once_and_can_be_reviewed(kind):
    left = kind(OURS)
    found = dm.link(left, THEIRS, ["name", "city"], "title", right_id="key", with_text=True)
    assert type(found) is type(left)
    assert [row[:2] + row[3:] for row in rows(found)] == [
        (0, 7, "Café Müller Bonn", "CAFE MULLER BONN"),
        (1, 2**60 + 1, "Harbour Books Hull", "harbour books hull"),
        (2, None, "Zinc", None),
        (None, 9, None, "Oak Dairy"),
    ]
    shown = dm.review(found)
    assert shown.total == 2 and "left 0 " in str(shown) and "[[" not in str(shown)
    assert dm.plot_similarities(found).get_title() == "Pairs: 2. Rows without a partner: 2"
    pyplot.close("all")


def test_nearest_and_neighbors_are_ranked():
    asked = pa.table({"body": ["kite flew", "wren"]})
    assert rows(dm.nearest(asked, BIRDS, "body")) == [(0, 1, 2 / 3, 1)]
    assert rows(dm.nearest(asked, BIRDS, "body", top=3)) == [(0, 1, 2 / 3, 1), (0, 0, 1 / 3, 2)]
    assert rows(dm.nearest(asked, BIRDS, "body", threshold=0.7)) == []
    found = dm.neighbors(BIRDS, "body", top=1, with_text=True)
    assert rows(found) == [
        (0, 1, 2 / 3, 1, "red kite", "red kite flew"),
        (1, 0, 2 / 3, 1, "red kite flew", "red kite"),
        (2, 0, 1 / 3, 1, "red owl", "red kite"),
    ]
    assert "[[owl]]" in str(dm.review(found, n=1))


def test_contained_finds_a_passage_and_its_review_shows_the_place():
    passage = "how many legs has a spider got in all"
    corpus = pa.table({"body": ["unrelated", f"{PROMPT} {passage.upper()} {PROMPT}"]})
    found = dm.contained(pa.table({"body": [f"{passage} then"]}), corpus, "body", with_text=True)
    assert [row[:3] for row in rows(found)] == [(0, 1, 5 / 6)]
    page = dm.review(found)._repr_html_()
    assert page.count("<mark>") == 1 and "<mark>then</mark>" in page
    assert f"rule199 {passage} rule0" in page and "rule100" not in page


def test_the_exact_searches_take_within_and_lists():
    table = pa.table({"tags": [[1, 2], [1, 2], [1, 3]], "shop": list("aba")})
    assert rows(dm.neighbors(table, "tags", within="shop")) == [(0, 2, 1 / 3, 1), (2, 0, 1 / 3, 1)]
    assert [row[:2] for row in rows(dm.link(table[:1], table[1:], "tags"))] == [(0, 0), (None, 1)]
    assert rows(dm.contained(table[2:], table[:1], "tags")) == [(0, 0, 0.5)]


@pytest.mark.parametrize("kind", KINDS)
def test_rows_are_dropped_for_those_of_against(kind):
    new = kind(pa.table({"body": ["gull", "wren", "wren", "red kite"]}))
    stored = BIRDS.rename_columns(["text"])
    options = {"against": stored, "against_column": "text"}
    assert [row[0] for row in rows(dm.dedup(new, "body", **options))] == ["wren"]
    found = dm.duplicates(new, "body", with_text=True, **options)
    assert rows(found) == [
        (0, 3, 1, True, "gull", "gull"),
        (2, 1, 1, False, "wren", "wren"),
        (3, 0, 1, True, "red kite", "red kite"),
    ]
    shown = str(dm.review(new, "body", dropped=True, **options))
    assert shown == str(dm.review(found)) and shown.count("in against") == 2


def test_against_is_read_with_id_and_within():
    stored = pd.DataFrame({"key": ["old"], "body": ["gull"], "shop": ["a"]})
    new = pd.DataFrame({"id": ["x", "y"], "body": ["gull"] * 2, "shop": ["b", "a"]})
    found = dm.duplicates(new, "body", id="id", within="shop", against=stored, against_id="key")
    assert rows(found) == [("y", "old", 1, True)]
    with pytest.raises(dm.MinhashError, match="^dedup: in against .*: id must name exactly one"):
        dm.dedup(new, "body", id="id", against=stored)
    with pytest.raises(dm.MinhashError, match="^dedup: against_id needs against"):
        dm.dedup(new, "body", against_id="key")


@pytest.mark.parametrize("kind", KINDS)
def test_ids_of_another_type_are_refused_unless_against_is_empty(kind):
    new = kind(pa.table({"id": [1, 2], "body": ["gull"] * 2}))
    nothing_yet = pd.DataFrame(columns=["id", "body"])
    assert rows(dm.duplicates(new, "body", id="id", against=nothing_yet)) == [(2, 1, 1, False)]
    with pytest.raises(
        dm.MinhashError, match="must be of one type, got BIGINT in data and VARCHAR"
    ):
        dm.dedup(new, "body", id="id", against=pa.table({"id": ["1"], "body": ["wren"]}))


def test_passage_and_normalize_reach_the_macros():
    asks = ["what is the tallest tree in the world", "name three rivers that flow north of here"]
    chats = pa.table({"body": [f"{PROMPT} {ask}" for ask in asks]})
    assert [len(dm.dedup(chats, "body", passage=n)) for n in (None, 0)] == [2, 1]
    names = pa.table({"body": ["Café Müller", "CAFE MULLER"]})
    assert [len(dm.dedup(names, "body", normalize=on)) for on in (None, True)] == [2, 1]
    assert rows(dm.pairs(names, "body", normalize=True)) == [(0, 1, 1)]
