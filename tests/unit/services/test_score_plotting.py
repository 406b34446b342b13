"""The selection of stored scores, and the figure of a DataFrame, which needs no database."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from support.score_rows import make_score_row
from wordstrata import InputError, Workspace
from wordstrata.services.score_plotting import select_comparable_scores

SCORES = pd.DataFrame([make_score_row("a", 0.2), make_score_row("b", 0.4)])


@pytest.fixture
def plot_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Workspace(tmp_path / "absent").plot_scores


@pytest.mark.parametrize(
    ("evaluations", "expected"),
    [
        ([("ab", "shared", 1), ("a", "own", 2)], ["shared"]),
        ([("ab", "old", 1), ("ab", "new", 2)], ["new"]),
        ([("ab", "first", 1), ("ab", "second", 1)], ["first", "second"]),
        ([("a", "old", 1), ("b", "other", 2), ("a", "new", 3)], ["new", "other"]),
    ],
)
def test_select_comparable_scores_prefers_shared_then_recent_basis(evaluations, expected):
    rows = [
        make_score_row(ref, 0.5, basis=basis, created=created)
        for refs, basis, created in evaluations
        for ref in refs
    ]
    assert [*dict.fromkeys(row["basis"] for row in select_comparable_scores(rows))] == expected


def test_plot_scores_draws_scores_intervals_and_ceiling(plot_scores):
    figure = plot_scores(SCORES.assign(noise_ceiling_low=0.6, noise_ceiling_high=0.7))
    [axes] = figure.axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["a", "b"]
    points = axes.lines[0].get_xydata()
    np.testing.assert_allclose(points, np.column_stack([[0.2, 0.4], axes.get_yticks()]))
    intervals = [segment[:, 0] for segment in axes.collections[-1].get_segments()]
    np.testing.assert_allclose(intervals, [[0.15, 0.25], [0.35, 0.45]])
    np.testing.assert_allclose(axes.patches[0].get_bbox().intervalx, [0.6, 0.7])
    assert figure.notes == []


def test_plot_scores_with_different_bases_prints_warning_and_literal_names(plot_scores):
    figure = plot_scores(SCORES.assign(basis=["x", "y"], benchmark="$a_1$"), "scores.svg")
    text = " ".join(ElementTree.parse("scores.svg").getroot().itertext())
    assert len(figure.axes) == 2
    for expected in ("Not comparable", "$a_1$ (set 2)", "not scored"):
        assert expected in text


def test_plot_scores_with_undefined_scores_labels_them(plot_scores):
    [axes] = plot_scores(SCORES.assign(score=None, low=None, high=None)).axes
    assert [text.get_text() for text in axes.texts] == ["undefined"] * 2


def test_plot_scores_without_basis_prints_warning(plot_scores):
    assert "different words" in plot_scores(SCORES.drop(columns="basis")).notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "one or more references"),
        (["scores.pdf"], "one or more references"),
        (["a", SCORES], "either"),
        ([3], "not 3"),
        ([SCORES.drop(columns="metric")], "no column 'metric'"),
        ([SCORES[:0]], "no rows"),
        ([SCORES.assign(low="x")], "'low' must be numeric"),
        ([SCORES, "scores"], "must end in"),
        ([["a", "b"], "scores.jpg"], "must end in"),
    ],
)
def test_plot_scores_with_invalid_arguments_raises(plot_scores, arguments, message):
    with pytest.raises(InputError, match=message):
        plot_scores(*arguments)
