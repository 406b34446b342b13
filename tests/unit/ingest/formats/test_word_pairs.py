"""Tests of the columns beside the two words of a pair, which are rejected or reported."""

import pandas as pd
import pytest

from wordstrata import InputError
from wordstrata.ingest.formats.aliases import read_aliases
from wordstrata.ingest.formats.word_pairs import read_pairs, read_positional_pairs

PAIR_FRAME = pd.DataFrame({"word": ["w01"], "word2": ["w40"]})
WEIGHT_HEADINGS = ["weight", "Weights", "edge_weight"]


@pytest.mark.parametrize("heading", WEIGHT_HEADINGS)
def test_read_pairs_dataframe_with_weights_raises(heading):
    with pytest.raises(InputError, match=f"column '{heading}'.*no weights"):
        read_pairs(PAIR_FRAME.assign(**{heading: 0.5}))


@pytest.mark.parametrize("heading", WEIGHT_HEADINGS)
def test_read_aliases_dataframe_with_weights_ignores_them(heading):
    assert read_aliases(PAIR_FRAME.assign(**{heading: 0.5}), "utf-8") == {"w01": "w40"}


@pytest.mark.parametrize(
    ("content", "expected_columns"),
    [
        ("w01,w40,\n", []),
        ("w01 w40 0.5\n", ["column 3"]),
        ("weight,word,word2,why\n0.5,w01,w40,near\n", ["column 1 (weight)", "column 4 (why)"]),
    ],
)
def test_read_pairs_file_with_other_columns_reports_them(write_file, content, expected_columns):
    pairs = read_pairs(write_file("pairs.csv", content))
    assert (pairs, pairs.describe_ignored_columns()) == ([("w01", "w40")], expected_columns)


@pytest.mark.parametrize(
    ("source", "expected_column"),
    [
        (PAIR_FRAME.assign(cosine=0.5), "column 3 (cosine)"),
        (PAIR_FRAME.assign(why="near")[["why", "word", "word2"]], "column 1 (why)"),
        ([("w01", "w40", 0.5)], "column 3"),
    ],
)
def test_read_pairs_rows_with_other_columns_reports_them(source, expected_column):
    pairs = read_pairs(source)
    assert (pairs, pairs.describe_ignored_columns()) == ([("w01", "w40")], [expected_column])


def test_read_positional_pairs_takes_first_two_values():
    pairs = read_positional_pairs([[{"word": "w01"}, "w40", "near"]], ["a", "b", "why"])
    assert (pairs, pairs.describe_ignored_columns()) == ([("w01", "w40")], ["column 3 (why)"])
    assert pairs.create_role_report().roles == {"word": "column 1 (a)", "word2": "column 2 (b)"}


@pytest.mark.parametrize(
    "source",
    [
        PAIR_FRAME.set_index("word"),
        PAIR_FRAME.set_index("word")["word2"],
        PAIR_FRAME.set_axis(["first"]).set_axis(["a", "b"], axis=1),
        PAIR_FRAME.to_numpy(),
        PAIR_FRAME.to_dict("records"),
        PAIR_FRAME.to_dict("list"),
        {"w01": "w40"},
        {"w01": ["w40"]},
        [("word", "word2"), ("w01", "w40")],
        [({"word": "w01"}, {"text": "w40"})],
    ],
    ids=lambda source: type(source).__name__,
)
def test_read_pairs_object_gives_pairs_of_file(source):
    assert read_pairs(source) == [("w01", "w40")]


def test_read_pairs_rows_that_resemble_headings_are_pairs():
    rows = [("item", "term"), ("from", "to")]
    assert read_pairs(iter(rows)) == rows


@pytest.mark.parametrize(
    "row", [("owl", "n", "hawk", "n"), ("owl", None), ("owl", None, 0.5), ("owl", "#N/A")]
)
def test_read_pairs_row_without_exactly_two_words_names_headings(row):
    with pytest.raises(InputError, match=r"expected two words.*'source' and 'target'"):
        read_pairs([row])
