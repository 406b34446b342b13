"""The CSV file of predictions is exact, safe in a spreadsheet, and never replaces ratings."""

import io

import numpy as np
import pandas as pd
import pytest

from wordstrata.services.prediction.output_files import PREDICTION_FILE, write_table

TABLE = pd.DataFrame(
    np.array([[0.1, 1e-9, 3], [-2.5, 1e12, 0]], np.float32),
    ["=1+1", 'a "b", c'],
    ["x,\ny", "-ing", "é"],
)


def test_write_table_round_trips_values_and_escapes_formulas(write_file):
    write_table(stream := io.BytesIO(), TABLE)
    path = write_file("out.csv", stream.getvalue())
    table = pd.read_csv(path, index_col="word")
    assert list(table.index) == ["'=1+1", 'a "b", c']
    assert list(table.columns) == ["x,\ny", "'-ing", "é"]
    assert np.array_equal(table.to_numpy(np.float32), TABLE)
    assert PREDICTION_FILE.matches(path)


@pytest.mark.parametrize("header", ["word,a,b", '"word","a","b"', 'word,"a","b"', '"word",0,1'])
def test_prediction_file_does_not_match_ratings(write_file, header):
    assert not PREDICTION_FILE.matches(write_file("ratings.csv", f'{header}\n"owl",1,2\n'))
