"""The validation and content of the files that `evaluate` writes."""

import json

import pandas as pd
import pytest

from support.score_rows import make_score_row
from wordstrata import InputError
from wordstrata.services.score_files import ScoreFiles

SCORES = pd.DataFrame(
    [
        make_score_row("-a", -1 / 3, benchmark="=1+1", missing=["é, b", "c"]),
        make_score_row("b", None, missing=[]),
    ]
)


def validate_paths(csv=None, latex=None, force=False, inputs=()):
    return ScoreFiles.from_paths(csv=csv, latex=latex, force=force, inputs=inputs)


def test_write_scores_csv_has_exact_values_and_no_formulas(tmp_path):
    validate_paths(tmp_path / "scores.csv").write_scores(SCORES)
    frame = pd.read_csv(tmp_path / "scores.csv")
    assert frame.loc[0, ["ref", "benchmark"]].tolist() == ["'-a", "'=1+1"]
    assert list(map(json.loads, frame["missing"])) == SCORES["missing"].tolist()
    numeric_columns = ["score", "low", "high", "used"]
    pd.testing.assert_frame_equal(frame[numeric_columns], SCORES[numeric_columns], check_exact=True)


def test_from_paths_replaces_only_file_of_same_kind(tmp_path):
    csv, latex = tmp_path / "scores.csv", tmp_path / "scores.tex"
    for _ in range(2):
        validate_paths(csv, latex).write_scores(SCORES)
    with pytest.raises(InputError, match="is not a CSV file of scores"):
        validate_paths(csv=latex)
    with pytest.raises(InputError, match="is not a LaTeX table of scores"):
        validate_paths(latex=csv)
    assert validate_paths(latex=csv, force=True).latex_path == csv


def test_from_paths_with_input_in_list_raises(write_file):
    path = write_file("ratings.csv", "a,b,1\n")
    with pytest.raises(InputError, match="also an input"):
        validate_paths(path, inputs=[None, SCORES, ["men", str(path)]])


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ({"csv": "scores", "latex": "./scores"}, "both name"),
        ({"latex": "absent/scores.tex"}, "Cannot write"),
        ({"latex": True}, r"`latex` \(--latex\) must be a path"),
    ],
)
def test_from_paths_with_invalid_path_raises(paths, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        validate_paths(**paths)
