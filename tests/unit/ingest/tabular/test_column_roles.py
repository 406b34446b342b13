"""Column roles that the user specifies, and those that are inferred."""

import pandas as pd
import pytest

from support.reading import read_vectors
from wordstrata import InputError
from wordstrata.ingest.tabular.column_options import ColumnOptions
from wordstrata.ingest.tabular.column_roles import resolve_word_column
from wordstrata.ingest.tabular.object_table import convert_to_table

LONG_CSV_TEXT = "n,trait,thing\n2.5,wings,owl\n4,fur,cat\n1,hunts,owl\n3,hunts,cat\n"
WIDE_CSV_TEXT = "Name,Kind,Conc.M,a,b,c\ncat,pet,4.9,4,3,0\nowl,bird,,0,1,2.5\n"
VECTORS = {"cat": [4, 3, 0], "owl": [0, 1, 2.5]}
FRAME = pd.DataFrame({"word": [None, "x"], "label": ["cat", "owl"], "a": [1, 2], "b": [3, 4]})


@pytest.mark.parametrize(("word_column", "feature_column"), [("Thing", "trait"), (3, "2")])
def test_resolve_layout_long_table_accepts_headings_and_positions(
    write_file, word_column, feature_column
):
    path = write_file("a.csv", LONG_CSV_TEXT)
    assert read_vectors(path, word_column=word_column, feature_column=feature_column) == VECTORS


def test_resolve_layout_value_column_none_counts_features_as_one(write_file):
    path = write_file("a.csv", LONG_CSV_TEXT)
    vectors = read_vectors(path, word_column="thing", feature_column="trait", value_column="none")
    assert vectors == {"cat": [1, 1, 0], "owl": [0, 1, 1]}


@pytest.mark.parametrize("columns", ["a..c", ["a", 5, "c"]])
def test_resolve_layout_wide_table_accepts_ranges_headings_and_positions(write_file, columns):
    assert read_vectors(write_file("a.csv", WIDE_CSV_TEXT), columns=columns) == VECTORS


@pytest.mark.parametrize("heading", ["image_id", "Participant"])
def test_resolve_layout_observation_ids_are_not_features(write_file, heading):
    path = write_file("a.csv", f"word,{heading},a,b\ncat,1,1,2\ncat,2,3,4\nfox,1,1,1\n")
    expected = {"cat": [2, 3], "fox": [1, 1]}
    assert read_vectors(path, average=True) == expected
    assert read_vectors(pd.read_csv(path), average=True) == expected


def test_resolve_word_column_specified_column_leaves_table_default_unchanged():
    table = convert_to_table(FRAME)
    assert resolve_word_column(table, ColumnOptions(word_column="label")) == 1
    assert resolve_word_column(table, ColumnOptions()) == 0


def test_read_modality_specified_word_column_is_the_only_one_validated():
    assert read_vectors(FRAME, word_column="label") == {"cat": [1, 3], "owl": [2, 4]}
    with pytest.raises(InputError, match="row 1: the word is 1, not a string"):
        read_vectors(FRAME.assign(c=[5, 6]), word_column="a")


def test_find_column_unknown_heading_raises_with_available_headings():
    with pytest.raises(InputError, match=r"no column 'name'.*'word'"):
        read_vectors(FRAME, word_column="name")
