"""Rows of statistics and columns of totals."""

import pandas as pd
import pytest

from support.reading import read_source, read_vectors

TEXT = "word,a,b\ncat,1,20\nemu,3,10\nowl,8,60\n"
VECTORS = {"cat": [1, 20], "emu": [3, 10], "owl": [8, 60]}


@pytest.mark.parametrize(
    "summary",
    [
        "Mean,4,30\nSD,3.6,26.5",
        "SD,2.9,21.6\nM,4,30",
        "N,3,3\nMean,4,30\nSE,2.1,15.3",
        "Median,3,20",
        "Min,1,10\nMax,8,60",
        "All,12,90",
    ],
)
def test_read_modality_statistics_rows_are_ignored_and_reported(write_file, summary):
    result = read_source(write_file("a.csv", TEXT + summary))
    assert result.modality.words == list(VECTORS)
    assert len(result.report.ignored) == len(summary.splitlines())


@pytest.mark.parametrize("word", ["all", "max", "n"])
def test_read_modality_word_with_statistic_label_is_retained(write_file, word):
    path = write_file("a.csv", f"{TEXT}{word},7,5\nTotal,19,95")
    assert read_vectors(path) == {**VECTORS, word: [7, 5]}


def test_read_modality_crosstab_margins_are_ignored_and_reported(write_file):
    frame = pd.crosstab(
        pd.Series(["cat", "cat", "owl", "owl"], name="word"),
        pd.Series(["fur", "hunts", "hunts", "hunts"]),
        margins=True,
    )
    for source in (frame, write_file("a.csv", frame.to_csv())):
        result = read_source(source)
        assert result.modality.vectors.tolist() == [[1, 1], [0, 2]]
        assert result.feature_names == ["fur", "hunts"]
        assert ["(All)" in item for item in result.report.ignored] == [True, True]


def test_read_modality_total_column_is_retained_if_selected_or_not_a_sum(write_file):
    path = write_file("a.csv", "word,a,b,Total\ncat,1,2,3\nowl,4,1,5\n")
    assert read_vectors(path, columns="a..Total")["owl"] == [4, 1, 5]
    path = write_file("b.csv", "word,a,b,Total\ncat,1,2,9\nowl,4,1,1\n")
    assert read_vectors(path)["owl"] == [4, 1, 1]
