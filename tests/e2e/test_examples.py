"""The scripts in examples/. A repetition must store nothing."""

import runpy
import sys
from itertools import combinations
from pathlib import Path

import pandas as pd
import pytest

import wordstrata
from support.paths import REPOSITORY_ROOT
from support.samples import WORDS, write_features

EXPECTED_OUTPUT = {"feature_norms": "glider", "two_encoders": "overlap", "word_list": "mammal"}
NIGHTLY_SCRIPT = REPOSITORY_ROOT / "examples" / "nightly.py"
NORMS_SCRIPT = REPOSITORY_ROOT / "examples" / "feature_norms.py"
VISION_SCRIPT = REPOSITORY_ROOT / "examples" / "vision_and_text.py"
MODEL_MARKS = (pytest.mark.models, pytest.mark.slow)


@pytest.fixture(autouse=True)
def example_workspace(workspace, neo4j_server, tmp_path, monkeypatch):
    """Redirect the scripts' workspace to the session's server, which has cached query plans."""

    def connect_workspace(directory, **_options):
        assert directory in ("wordstrata-examples", None)
        return neo4j_server.connect_workspace()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(wordstrata, "Workspace", connect_workspace)


def run_script_twice(script_path, capsys):
    """Assert that a rerun prints the same output and stores nothing, and return the output."""
    outputs, node_counts = [], []
    for _ in range(2):
        runpy.run_path(str(script_path))
        outputs.append(capsys.readouterr().out)
        with wordstrata.Workspace("wordstrata-examples") as workspace:
            node_counts.append(workspace.cypher("MATCH (n) RETURN count(n)").iloc[0, 0])
    assert (outputs[0], node_counts[0]) == (outputs[1], node_counts[1])
    return outputs[0]


@pytest.mark.parametrize(
    "script_path",
    [
        pytest.param(path, id=path.stem, marks=() if path == NORMS_SCRIPT else MODEL_MARKS)
        for path in sorted(REPOSITORY_ROOT.glob("examples/*.py"))
        if path not in (NIGHTLY_SCRIPT, VISION_SCRIPT)
    ],
)
def test_example_when_rerun_prints_same_output_and_stores_nothing(script_path, capsys):
    assert EXPECTED_OUTPUT[script_path.stem] in run_script_twice(script_path, capsys)


@pytest.mark.usefixtures("run_cli")  # It sets NEO4J_URI for the child process.
def test_nightly_example_survives_kill_and_replays(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["nightly.py", "--remote", "--nights", "2", "--words", "40"])
    runpy.run_path(str(NIGHTLY_SCRIPT), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == [
        "Night 1: mixed, 30 words, killed at 'Storing text' and repeated",
        "Night 2: empty, 30 words",
    ]
    assert lines[2].startswith("Nothing was lost.")


def test_vision_example_writes_tables_and_figures(tmp_path, monkeypatch, capsys):
    write_features(tmp_path)
    pairs = combinations(enumerate(WORDS), 2)
    ratings = [(word, word2, i - j) for (i, word), (j, word2) in pairs]
    pd.DataFrame(ratings).to_csv("ratings.csv", header=False, index=False)
    category_lines = [f"{word},c{index // 12}\n" for index, word in enumerate(WORDS)]
    Path("categories.csv").write_text("".join(category_lines))
    arguments = ["text.vec", "visual.csv", "ratings.csv", "categories.csv"]
    monkeypatch.setattr(sys, "argv", [str(VISION_SCRIPT), *arguments])
    assert "unique_variance:visual" in run_script_twice(VISION_SCRIPT, capsys)
    assert len(list(Path("vision-and-text").iterdir())) == 6
