"""DataFrames, dicts and matrices as sources."""

import numpy as np
import pandas as pd
import pytest
import torch

from support.reading import read_vectors
from wordstrata import InputError
from wordstrata.ingest.tabular.tensors import convert_to_array

VECTORS = {"cat": [0.5, 1, 2], "ice cream": [1.25, 0, -3], "owl": [2, 4, 1200.5]}
FRAME = pd.DataFrame(
    [[word, *vector] for word, vector in VECTORS.items()], columns=["word", "size", "fur", "speed"]
)


@pytest.mark.parametrize(
    "source", [VECTORS, FRAME, FRAME.set_index("word"), FRAME.assign(id=[7, 8, 9], kind="x")]
)
def test_read_modality_dict_or_dataframe_returns_vectors(source):
    assert read_vectors(source) == VECTORS


def test_read_modality_bfloat16_tensors_return_vectors():
    expected = {"cat": [0.5, 1], "owl": [2, -3]}
    words, tensors = list(expected), list(torch.tensor([*expected.values()], dtype=torch.bfloat16))
    frame = pd.DataFrame({"word": words, "vector": pd.Series(tensors, dtype=object)})
    scalars = [list(tensor) for tensor in tensors]
    for source in ((words, tensors), (words, scalars), zip(words, tensors, strict=True), frame):
        assert read_vectors(source) == expected


def test_read_modality_dict_of_feature_names_returns_indicator_vectors():
    source = {"cat": ["fur", "hunts"], "owl": {"hunts", "wings"}}
    assert read_vectors(source) == {"cat": [1, 1, 0], "owl": [0, 1, 1]}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"cat": [1, 2], "owl": [1]}, "'owl'"),
        ({"cat": [1, 2], None: [1, 2]}, "keep_default_na"),
        ({"cat": [1]}, "from 2 to 20,000"),
        ({"cat": [0, 0]}, "all zeros"),
        (FRAME.assign(fur=[1, np.inf, 2]), "row 2.*column 2"),
        ({"cat": [1, 2], "owl": [1, np.nan]}, "'owl'.*contains nan"),
        (FRAME.assign(fur=[1, "many", 2]), "'fur', found 'many'"),
        (FRAME.set_index("word").astype({"size": str}), "'size'"),
        (FRAME.assign(fur=[1j, 2, 3]), "'fur', found 1j"),
        (np.eye(3), "ndarray"),
        (({"cat", "owl"}, np.eye(2)), "`words`.*not a set"),
        ([("cat", 1, 2), ("owl", 1, 2), ("emu", 1)], "Row 3"),
    ],
)
def test_read_modality_invalid_object_raises(source, message):
    with pytest.raises(InputError, match=message):
        read_vectors(source)


FEATURE_COUNTS = {"owl": {"flies": 3, "hunts": 2}, "cat": {"hunts": 5, "flies": 1}}
FEATURE_SERIES = {word: pd.Series(counts) for word, counts in FEATURE_COUNTS.items()}
FEATURE_PAIRS = {word: list(counts.items()) for word, counts in FEATURE_COUNTS.items()}


@pytest.mark.parametrize(
    "source",
    [
        FEATURE_SERIES,
        list(FEATURE_SERIES.items()),
        FEATURE_PAIRS,
        pd.concat(FEATURE_SERIES),
        pd.DataFrame(FEATURE_COUNTS.items(), columns=["word", "features"]),
        pd.DataFrame(FEATURE_PAIRS.items(), columns=["word", "norms"]),
        {"owl": ["3.0", "2"], "cat": ["1", "5e0"]},
    ],
)
def test_read_modality_nested_features_align_by_label(source):
    assert read_vectors(source) == {"owl": [3, 2], "cat": [1, 5]}


def test_read_modality_column_of_feature_lists_is_exploded(write_file):
    frame = pd.DataFrame({"word": ["owl", "cat"], "features": [["flies", "hunts"], ["hunts"]]})
    for source in (frame, frame.set_index("word")):
        assert read_vectors(source) == {"owl": [1, 1], "cat": [0, 1]}
    for cells in (frame["features"], list(FEATURE_COUNTS.values())):
        path = write_file("a.csv", frame.assign(features=cells).to_csv(index=False))
        with pytest.raises(InputError, match="one feature per row"):
            read_vectors(path)


@pytest.mark.parametrize("orient", ["list", "series", "dict"])
def test_read_modality_dict_of_columns_is_a_table(orient):
    assert read_vectors(FRAME.to_dict(orient)) == VECTORS


def test_read_modality_dict_of_long_columns_is_a_table():
    source = {"word": ["owl", "cat"], "feature": ["flies", "hunts"]}
    assert read_vectors(source) == {"owl": [1, 0], "cat": [0, 1]}


def test_convert_to_array_with_masked_cell_marks_it_missing():
    converted = convert_to_array(np.ma.masked_equal([[1, -99], [3, 4]], -99))
    np.testing.assert_array_equal(converted, [[1, np.nan], [3, 4]])


@pytest.mark.parametrize("word", ["owl", " owl "])
def test_read_modality_dict_of_arrays_equals_dict_of_lists(word):
    lists = {"cat": [0.5, 1.0], word: [2.0, 3.0]}
    arrays = {key: np.array(vector) for key, vector in lists.items()}
    assert read_vectors(arrays) == read_vectors(lists)
