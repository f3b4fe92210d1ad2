"""A Hugging Face Dataset, in and out."""

import pytest

import duckdb_minhash as dm

datasets = pytest.importorskip("datasets")


@pytest.fixture
def dataset():
    features = {"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["no", "yes"])}
    rows = {"text": ["red kite", "barn owl", "red kite", "barn owl"], "label": [0, 0, 1, 1]}
    return datasets.Dataset.from_dict(rows, datasets.Features(features))


def test_a_dataset_is_read_as_its_selection_of_rows(dataset):
    chosen = dataset.select([3, 2, 0])
    found, kept = dm.pairs(chosen, "text"), dm.dedup(chosen, "text")
    assert found.to_dict() == {"id_a": [1], "id_b": [2], "similarity": [1]}
    assert kept.to_dict() == {"text": ["barn owl", "red kite"], "label": [1, 1]}
    assert kept.features == dataset.features
    assert [pair[:3] for pair in dm.review(found).pairs] == [(1, 2, 1)]


def test_a_format_or_a_transform_is_kept_and_not_compared(dataset):
    assert dm.dedup(dataset.with_format("numpy", ["label"]), "text").format["type"] == "numpy"
    changed = dataset.with_transform(lambda rows: {"size": list(map(len, rows["text"]))})
    assert dm.dedup(changed, "text")[:] == {"size": [8, 8]}


def test_an_empty_dataset_and_an_empty_result(dataset):
    assert len(dm.dedup(dataset.select([]), "text")) == 0
    assert dm.pairs(dataset.select([0, 1]), "text").column_names == ["id_a", "id_b", "similarity"]


def test_several_splits_are_refused_with_advice(dataset):
    with pytest.raises(dm.MinhashError, match=r"got DatasetDict; pass one split"):
        dm.dedup(datasets.DatasetDict(train=dataset), "text")
