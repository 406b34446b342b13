"""Table columns that become word properties."""

import pandas as pd
import pytest

from support.reading import read_source, read_vectors
from wordstrata import InputError
from wordstrata.ingest.formats.attributes import read_attributes
from wordstrata.ingest.row_filter import RowFilter
from wordstrata.ingest.tabular.column_options import ColumnOptions
from wordstrata.ingest.tabular.factory import open_table

LONG_FRAME = pd.DataFrame(
    [("owl", "wings", 2.5), ("cat", "fur", 4), ("owl", "hunts", 1), ("cat", "hunts", 3)],
    columns=["concept", "feature", "value"],
)
LABELLED_FRAME = LONG_FRAME.assign(
    category=["bird", "pet"] * 2, sense=["sight", "touch", "none", "none"]
)


def read_attribute_values(source, **options):
    attributes = read_source(source, **options).attributes
    return {name: attribute.values for name, attribute in attributes.items()}


def test_read_modality_requested_attributes_are_not_features(write_file):
    path = write_file("a.csv", "Name,Kind,Conc.M,a,b,c\ncat,pet,4.9,4,3,0\nowl,bird,,0,1,2.5\n")
    attributes = "Kind,concreteness=Conc.M"
    assert read_vectors(path, attributes=attributes) == {"cat": [4, 3, 0], "owl": [0, 1, 2.5]}
    expected = {"Kind": {"cat": "pet", "owl": "bird"}, "concreteness": {"cat": 4.9}}
    assert read_attribute_values(path, attributes=attributes) == expected
    assert read_attribute_values(pd.read_csv(path), attributes=attributes) == expected


def test_read_modality_unrequested_column_is_attribute_only_with_one_value_per_word():
    assert read_attribute_values(LABELLED_FRAME) == {"category": {"cat": "pet", "owl": "bird"}}
    assert read_source(LABELLED_FRAME).report.ignored == ["column 5 (sense)"]


def test_read_modality_requested_column_with_several_values_gives_lists():
    values = read_attribute_values(LABELLED_FRAME, attributes="sense")
    assert values["sense"]["cat"] == ["none", "touch"]


def test_read_modality_unrequested_column_named_text_is_not_attribute():
    assert read_attribute_values(LONG_FRAME.assign(text="x")) == {}


def test_read_modality_requested_column_named_text_raises():
    with pytest.raises(InputError, match="'text' is not a valid property name"):
        read_vectors(LONG_FRAME.assign(text="x"), attributes="text")


def test_read_attributes_empty_word_total_and_alias_are_reported(write_file):
    path = write_file("a.csv", "word,legs\nkitty,4\nowl,2\n,8\nTotal,6\n")
    table, row_filter = (
        open_table(path, ColumnOptions(), "utf-8"),
        RowFilter(aliases={"kitty": "cat"}),
    )
    attributes, report = read_attributes(table, ColumnOptions(), row_filter)
    assert attributes["legs"].values == {"cat": 4, "owl": 2}
    assert [row["item"] for row in report.skipped] == ["row 4"]
    assert (report.ignored, report.aliases) == (["the row Total"], {"kitty": "cat"})


def test_read_attributes_missing_values_set_no_property_and_are_counted(write_file):
    path = write_file("a.csv", "word,kind,legs\nNA,pet,#DIV/0!\nowl,N/A,2\nemu,#N/A,2\n")
    table = open_table(path, ColumnOptions(), "utf-8")
    attributes, report = read_attributes(table, ColumnOptions(), RowFilter())
    assert attributes["kind"].values == {"NA": "pet"}
    assert attributes["legs"].values == {"owl": 2, "emu": 2}
    assert report.missing_cells == 3
    assert report.roles["attribute legs"] == "column 3 (legs)"
    assert report.first_row == {"word": "NA", "attribute kind": "pet", "attribute legs": None}
