"""Missing cells in wide tables."""

import numpy as np
import pandas as pd
import pytest

from support.reading import read_source, read_vectors
from wordstrata import InputError

TEMPLATE = "word,a,b,c\ncat,1,{},2\nemu,3,2,0\nowl,5,6,1\n"
VECTORS = {"cat": [1, 4, 2], "emu": [3, 2, 0], "owl": [5, 6, 1]}
MISSING_CELLS = ["", "NA", "na", "N/A", "NaN", "<NA>", "NULL", "#N/A", "#NULL!", "#DIV/0!", "#NV"]


@pytest.mark.parametrize("cell", [*MISSING_CELLS, "#VALUE!", "#NAME?", "#WERT!", "Err:502"])
def test_read_modality_missing_cell_takes_column_mean(write_file, cell):
    result = read_source(write_file("a.csv", TEMPLATE.format(cell)))
    assert result.modality.vectors.tolist() == list(VECTORS.values())
    assert result.report.missing_cells == 1
    assert result.report.first_row == {"word": "cat", "features": [1, None, 2]}


@pytest.mark.parametrize(
    "column",
    [
        [np.nan, 2, 6],
        pd.array([None, 2, 6], "Int64"),
        np.array([None, 2, 6]),
        np.array([pd.NA, 2, 6]),
        ["#N/A", 2, 6],
    ],
)
def test_read_modality_missing_dataframe_cell_takes_column_mean(column):
    frame = pd.DataFrame({"word": list(VECTORS), "a": [1, 3, 5], "b": column, "c": [2, 0, 1]})
    assert read_vectors(frame) == VECTORS


def test_read_modality_worksheet_error_value_takes_column_mean(tmp_path):
    frame = pd.DataFrame({"word": list(VECTORS), "a": [1, 3, 5], "b": ["#DIV/0!", 2, 6]})
    frame.assign(c=[2, 0, 1]).to_excel(tmp_path / "a.xlsx", index=False)
    assert read_vectors(tmp_path / "a.xlsx") == VECTORS


@pytest.mark.parametrize("summary", ["Total,9,8,3", "Total,9,#N/A,3", "Mean,3,4,1"])
def test_read_modality_summary_row_does_not_affect_imputation(write_file, summary):
    assert read_vectors(write_file("a.csv", TEMPLATE.format("NA") + summary)) == VECTORS


def test_read_modality_row_without_values_is_skipped(write_file):
    result = read_source(write_file("a.csv", TEMPLATE.format(4) + "fox,NA,,NA\n"))
    assert result.modality.words == list(VECTORS)
    assert result.report.skipped == [{"item": "row 5 (fox)", "reason": "every feature is missing"}]
    assert result.report.missing_cells == 3


@pytest.mark.parametrize(
    ("option", "expected"), [("average", [2, 7, 2]), ("sum", [4, 7, 2]), ("keep_first", [1, 4, 2])]
)
def test_read_modality_repeated_word_merges_only_present_cells(write_file, option, expected):
    path = write_file("a.csv", TEMPLATE.format("NA") + "cat,3,7,NA\n")
    assert read_vectors(path, **{option: True})["cat"] == expected


def test_read_modality_ones_and_blanks_mark_presence(write_file):
    path = write_file("a.csv", "word,fur,wings,hunts\ncat,1,,1\nemu,,1,\nowl,,1,1\n")
    assert read_vectors(path) == {"cat": [1, 0, 1], "emu": [0, 1, 0], "owl": [0, 1, 1]}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("cat,4,,2,\nemu,,3,,1\nowl,,5,1,\n", "6 of 12 values are missing.*with 0"),
        ("cat,4,1,2,\nemu,2,3,1,7\nowl,1,5,1,\n", r"column 5 \(d\).*1 of 3 words.*--columns"),
    ],
)
def test_read_modality_many_missing_cells_raises(write_file, rows, message):
    with pytest.raises(InputError, match=message):
        read_vectors(write_file("a.csv", "word,a,b,c,d\n" + rows))


def test_read_modality_empty_column_is_ignored_and_reported(write_file):
    result = read_source(write_file("a.csv", "word,a,b,c\ncat,1,NA,2\nowl,3,NA,4\n"))
    assert (result.feature_names, result.report.ignored) == (["a", "c"], ["column 3 (b)"])
    assert result.report.roles["features"] == "columns 2 (a), 4 (c)"
    assert result.report.missing_cells == 0


def test_read_modality_imputed_ratings_preserve_cosines():
    rng = np.random.default_rng(0)
    ratings = rng.uniform(1, 7, (100, 40))
    frame = pd.DataFrame(ratings, [f"w{index:02}" for index in range(100)])
    vectors = read_source(frame.mask(rng.random(ratings.shape) < 0.02)).modality.vectors

    def compute_cosines(matrix):
        normalized = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
        return normalized @ normalized.T

    assert abs(compute_cosines(vectors) - compute_cosines(ratings)).mean() < 0.01


def test_read_modality_limit_does_not_count_repeated_words(write_file):
    path = write_file("a.csv", "word,a,b\ncat,1,2\ncat,3,4\nowl,5,6\nemu,7\n")
    assert read_vectors(path, limit=2, keep_first=True) == {"cat": [1, 2], "owl": [5, 6]}


@pytest.mark.parametrize("heading", ["subject", "participant", "id"])
def test_read_modality_counts_under_participant_heading_are_a_feature(write_file, heading):
    path = write_file("a.csv", f"word,{heading},object,verb\nowl,5,2,1\ncat,3,4,2\ndog,5,1,1\n")
    assert read_vectors(path)["owl"] == [5, 2, 1]


@pytest.mark.parametrize("heading", ["Subj", "sub", "ppt", "pid"])
def test_read_modality_participant_numbers_are_not_averaged(write_file, heading):
    path = write_file("a.csv", f"word,{heading},a,b\nowl,1,2,1\nowl,2,4,3\ncat,1,1,1\n")
    assert read_vectors(path, average=True)["owl"] == [3, 2]


def test_read_modality_numbered_headings_after_unknown_heading_are_a_header(write_file):
    path = write_file("a.csv", "animal,1,2,3\nowl,0.5,0.25,0.25\ncat,0.25,0.25,0.5\n")
    assert list(read_vectors(path)) == ["cat", "owl"]


@pytest.mark.parametrize("heading", ["word", "animal", ""])
@pytest.mark.parametrize(("true", "false"), [("True", "False"), ("TRUE", "FALSE"), ("x", "")])
def test_read_modality_truth_values_are_ones_and_zeros(write_file, tmp_path, heading, true, false):
    rows = [["owl", true, false, true], ["cat", false, true, true], ["emu", true, false, false]]
    frame = pd.DataFrame(rows, columns=[heading, "wings", "fur", "hunts"])
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    for source in (frame, tmp_path / "a.xlsx", write_file("a.csv", frame.to_csv(index=False))):
        assert read_vectors(source) == {"owl": [1, 0, 1], "cat": [0, 1, 1], "emu": [1, 0, 0]}
