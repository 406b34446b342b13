"""The types of the rows that `cypher --rows` sends."""

import pandas as pd
import pytest

from wordstrata import InputError
from wordstrata.graphstore.table_parameters import convert_table_to_rows
from wordstrata.ingest.formats.parameter_rows import read_parameter_rows

COLUMNS = ["word", "count", "score", "code", "is_bird", "vector"]
ROWS = [
    ["1984", 3, 0.5, "007", True, [1.0, 2.5]],
    ["null", None, 2.0, "12", None, [0.0, -1.5]],
    ["7", -4, None, None, False, None],
]


def read_typed_rows(path):
    rows = convert_table_to_rows("rows", read_parameter_rows(path))
    return [[(key, value, type(value)) for key, value in row.items()] for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        'word,count,score,code,is_bird,vector\n1984,3,0.5,007,true,"[1, 2.5]"\n'
        'null,NA,2,12,,"[0, -1.5]"\n7,-4,,,false,\n',
        "Birds\n\nword;count;score;code;is_bird;vector\n1984;3;0,5;007;TRUE;[1 2.5]\n"
        "null;;2;12;;[0 -1.5]\n7;-4;#N/A;;FALSE;\n",
    ],
)
def test_read_parameter_rows_from_text_types_each_column(write_file, text):
    expected = [list(zip(COLUMNS, row, map(type, row), strict=True)) for row in ROWS]
    assert read_typed_rows(write_file("rows.csv", text)) == expected


def test_read_parameter_rows_from_parquet_keeps_integers_beside_null(tmp_path):
    pd.DataFrame({"id": pd.array([2**60 + 1, None], "Int64")}).to_parquet(tmp_path / "a.parquet")
    expected = [[("id", 2**60 + 1, int)], [("id", None, type(None))]]
    assert read_typed_rows(tmp_path / "a.parquet") == expected


def test_read_parameter_rows_with_only_text_uses_first_row_as_header(write_file):
    frame = read_parameter_rows(write_file("rows.csv", "a,b\nowl,ice cream\n"))
    assert frame.to_dict("records") == [{"a": "owl", "b": "ice cream"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("owl,1.5\nemu,2.5\n", "needs a header"),
        ("word,size\nowl,1.5\nemu,2.5\ncod,big\n", r"row 4, column 2 \(size\): expected a number"),
    ],
)
def test_read_parameter_rows_from_invalid_table_names_cause(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_parameter_rows(write_file("rows.csv", text))
