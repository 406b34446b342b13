"""The table and the figure of real scores, from the command line and from `Workspace`."""

from itertools import combinations
from pathlib import Path

import pandas as pd
import pytest

from support.samples import WORDS, ingest_features
from wordstrata import InputError

REFS = ["input/text", "input/visual"]
RATINGS = pd.DataFrame(
    [(WORDS[i], WORDS[j], i - j) for i, j in combinations(range(30), 2)],
    columns=["word", "word2", "rating"],
)


@pytest.fixture(scope="module")
def scored_workspace(module_workspace):
    """Both inputs are scored together, and then the text alone, which has one more word."""
    ingest_features(module_workspace).evaluate(REFS, ratings=RATINGS)
    module_workspace.evaluate("input/text", ratings=RATINGS)
    return module_workspace


@pytest.mark.parametrize("refs", [REFS, REFS[:1]])
def test_plot_scores_shows_stored_scores_on_shared_words(scored_workspace, refs):
    expected = scored_workspace.evaluate(refs, ratings=RATINGS, store=False)["score"].tolist()
    [axes] = scored_workspace.plot_scores(*refs).axes
    assert axes.lines[0].get_xdata().tolist() == expected


def test_plot_scores_command_writes_same_pdf_as_python(scored_workspace, run_cli):
    result = run_cli("plot", "scores", *REFS, "cli.pdf", "--json")
    assert result.json == {"path": "cli.pdf", "notes": []}
    scored_workspace.plot_scores(REFS, "python.pdf")
    assert Path("cli.pdf").read_bytes() == Path("python.pdf").read_bytes()


def test_plot_scores_without_stored_scores_names_evaluate_command(scored_workspace):
    scored_workspace.ingest({"w01": [1, 0], "w02": [0, 1]}, "new")
    with pytest.raises(InputError, match=r"for 'input/new'.*evaluate input/text input/new --"):
        scored_workspace.plot_scores("input/text", "input/new")


def test_evaluate_command_writes_reported_scores_to_both_files(scored_workspace, run_cli):
    RATINGS.to_csv("ratings.csv", index=False)
    options = ["--no-store", "--csv", "scores.csv", "--latex", "scores.tex", "--json"]
    rows = run_cli("evaluate", *REFS, "--ratings", "ratings.csv", *options).json
    frame = pd.read_csv("scores.csv")
    assert list(frame.columns) == list(rows[0])
    assert frame["score"].tolist() == [row["score"] for row in rows]
    for row in rows:
        assert f"[{row['low']:.3f}, {row['high']:.3f}]" in Path("scores.tex").read_text()
