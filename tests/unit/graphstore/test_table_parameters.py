"""The conversion of a DataFrame to the rows of a Cypher parameter."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow
import pytest

from wordstrata import InputError
from wordstrata.graphstore.table_parameters import convert_table_to_rows, is_table


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.Index([7]), {"a": 1}),
        (pd.Index(["owl"]), {"index": "owl", "a": 1}),
        (pd.Index([7], name="id"), {"id": 7, "a": 1}),
        (pd.Index([7], name="a"), {"a": 1}),
        (
            pd.MultiIndex.from_tuples([("x", 2)], names=["b", None]),
            {"b": "x", "level_1": 2, "a": 1},
        ),
    ],
)
def test_convert_table_to_rows_includes_meaningful_index(index, expected):
    assert convert_table_to_rows("rows", pd.DataFrame({"a": [1]}, index)) == [expected]


def test_convert_table_to_rows_converts_labels_and_nested_cells():
    frame = pd.DataFrame({0: [np.arange(2), {1: (Decimal("0.5"),)}, np.nan]})
    assert convert_table_to_rows("rows", frame) == [{"0": [0, 1]}, {"0": {"1": [0.5]}}, {"0": None}]


def test_convert_table_to_rows_from_arrow_keeps_large_integer_beside_null():
    table = pyarrow.table({"id": [2**60 + 1, None]})
    assert (is_table(table), is_table(pd.Series([1]))) == (True, False)
    assert convert_table_to_rows("rows", table) == [{"id": 2**60 + 1}, {"id": None}]


@pytest.mark.parametrize(
    ("columns", "message"),
    [([1, "1"], "several columns named '1'"), ([["a", "a"], ["b", "c"]], "2 levels")],
)
def test_convert_table_to_rows_with_ambiguous_labels_raises(columns, message):
    with pytest.raises(InputError, match=message):
        convert_table_to_rows("rows", pd.DataFrame([[1, 2]], columns=columns))
