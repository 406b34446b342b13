"""The gates of `diff`, `diff --files`, and the validation of its options."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from support.sample_results import DIFF
from support.samples import write_features
from wordstrata import Workspace


@pytest.fixture
def run_diff(run_cli_offline, monkeypatch):
    """Run `diff` with a result whose overlap is 0.75, shared overlap 0.9 and largest change 0.5."""
    diff = replace(DIFF, shared_overlap=0.9)
    monkeypatch.setattr(Workspace, "diff", lambda *arguments, **options: diff)
    return lambda options: run_cli_offline("diff", "a", "b", *options.split())


def test_diff_at_limits_passes(run_diff):
    result = run_diff("--min-overlap 0.75 --min-shared-overlap 0.9 --max-change 0.5")
    assert (result.exit_code, result.stderr) == (0, "")


def test_diff_beyond_limits_names_each_failed_gate(run_diff):
    result = run_diff("--min-overlap 0.7 --min-shared-overlap 0.95 --max-change 0")
    assert result.exit_code == 3
    assert result.stderr.splitlines() == [
        "The overlap among the shared words is 0.9, below --min-shared-overlap 0.95.",
        "The change of 'bat' is 0.5, above --max-change 0. Words above it: 1.",
    ]


@pytest.mark.parametrize(
    "options",
    ["--min-shared-overlap 90", "--max-change -0.1", "--max-change nan", "--corpus a.txt"],
)
def test_diff_with_invalid_option_names_it(run_diff, options):
    assert f"{options.split()[0]} must" in run_diff(options).exit_code


@pytest.fixture
def run_file_diff(run_cli_offline, tmp_path):
    """Run `diff --files` beside text.vec, visual.csv, visual.npy and its words.txt."""
    write_features(tmp_path)
    visual = pd.read_csv(tmp_path / "visual.csv", index_col=0)
    np.save(tmp_path / "visual.npy", visual.to_numpy())
    (tmp_path / "words.txt").write_text("\n".join(visual.index))
    return lambda arguments: run_cli_offline("diff", "--files", *arguments.split())


def test_diff_files_beyond_gate_writes_outputs_and_exits_with_3(run_file_diff, tmp_path):
    result = run_file_diff("text.vec visual.csv --min-shared-overlap 1 --csv a.csv --html a.html")
    assert result.exit_code == 3
    assert result.stdout.startswith("text.vec -> visual.csv\n")
    assert result.stderr.startswith("The overlap among the shared words is")
    assert len(pd.read_csv(tmp_path / "a.csv")) == 59
    assert "<title>text.vec → visual.csv</title>" in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize(("word_count", "exit_code"), [(2, 3), (11, 3), (20, 0)])
def test_diff_files_fails_gate_if_too_few_words_remain(run_file_diff, word_count, exit_code):
    result = run_file_diff(
        f"visual.csv visual.csv --after-option limit={word_count} --min-shared-overlap 0.5"
    )
    assert (result.exit_code, "too few to check" in result.stderr) == (exit_code, bool(exit_code))


@pytest.mark.parametrize(
    ("arguments", "expected_word_count"),
    [
        ("visual.npy visual.npy --row-words words.txt", 59),
        ("visual.csv visual.npy --after-option row-words=words.txt", 59),
        ("visual.csv visual.csv --before-option limit=20 --before-option keep-first", 20),
    ],
)
def test_diff_files_applies_reader_options(run_file_diff, arguments, expected_word_count):
    diff = run_file_diff(f"{arguments} --json").json
    assert (diff["shared_overlap"], len(diff["words"])) == (1, expected_word_count)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--noise auto", "--noise does not apply to --files"),
        ("--min-count 0", "--min-count does not apply to --files"),
        ("--after-option replace", "The name in --after-option must be 'words' or"),
        ("--after-option sum=no", "must have the form sum, not 'sum=no'"),
        ("--before-option sheet", "must have the form sheet=VALUE"),
        ("--before-option limit=ten", "(--before-option limit=...)"),
    ],
)
def test_diff_files_with_invalid_option_names_it(run_file_diff, options, expected_message):
    assert expected_message in run_file_diff(f"text.vec visual.csv {options}").exit_code


def test_diff_of_versions_with_reader_option_names_it(run_diff):
    assert "--keep-first applies only with --files" in run_diff("--keep-first").exit_code


def test_diff_of_paths_without_files_option_suggests_it(run_file_diff, run_cli_offline):
    assert "pass --files" in run_cli_offline("diff", "text.vec", "visual.csv").exit_code
