"""The tables of `edge set --weights`."""

import pandas as pd
import pytest

from wordstrata import InputError
from wordstrata.ingest.formats.word_weights import read_positional_weights, read_weights

ROWS = [("owl", "hawk", 0.5), ("hawk", "owl", 2.0)]


def list_rows(table):
    return [(*pair, weight) for pair, weight in zip(table.pairs, table.weights, strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        "word,word2,weight\nowl,hawk,0.5\nhawk,owl,2\n",
        "owl\thawk\t.5\nhawk\towl\t2e0\n",
        "\ufeffWord;Word2;Strength\r\nowl;hawk;0,5\r\n\r\nhawk;owl;2\r\n",
        ",source,target,rank,weight,cosine\n0,owl,hawk,1,0.5,0.9\n1,hawk,owl,1,2,0.9\n",
        "word2,word,weight\nhawk,owl,0.5\nowl,hawk,2\n",
        "weight,target,source\n0.5,hawk,owl\n2,owl,hawk\n",
    ],
)
def test_read_weights_from_file_returns_ordered_pairs(write_file, text):
    assert list_rows(read_weights(write_file("weights.csv", text))) == ROWS


@pytest.mark.parametrize(
    "source",
    [
        ROWS,
        pd.DataFrame(ROWS, columns=["word", "word2", "weight"]),
        pd.DataFrame(ROWS).set_index([0, 1])[2].rename_axis([None, None]).rename(None),
        {("owl", "hawk"): 0.5, ("hawk", "owl"): 2},
        {"owl": {"hawk": 0.5}, "hawk": {"owl": 2}},
    ],
)
def test_read_weights_from_object_returns_ordered_pairs(source):
    assert list_rows(read_weights(source)) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "at least one row"),
        ("word,word2,weight\n", "at least one row"),
        ("owl,hawk\n", "two words and then one weight"),
        ("owl,hawk,1,0.5\n", "add the headings"),
        ("word,word2,weight\nowl,hawk,0,5\n", "row 2.*more cells than the header"),
        ("word,word2,weight\nowl,hawk,1\nhawk,owl,\n", "row 3, column 3.*an empty cell"),
        ("word,word2,weight\nowl,hawk,NaN\n", "expected a number, found 'NaN'"),
        ("word,word2,weight\nowl,hawk,1e999\n", "not a finite number"),
    ],
)
def test_read_weights_from_invalid_file_names_the_cause(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_weights(write_file("weights.csv", text))


@pytest.mark.parametrize("row", [["owl", "hawk"], ["owl", "hawk", None], ["owl", "hawk", True]])
def test_read_positional_weights_without_number_raises(row):
    with pytest.raises(InputError, match="a number in its third column"):
        read_positional_weights([row], [])
