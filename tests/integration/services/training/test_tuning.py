"""The scores that tuning reports. The tests share a workspace, and use distinct names."""

import re

import pandas as pd
import pytest

from support.ratings import write_ratings
from support.samples import ingest_features
from wordstrata import HMSGE, Concat, ConflictError, InputError


@pytest.fixture(scope="module")
def shared_workspace(module_workspace):
    """A writable workspace, whose only modalities are `text` and `visual`."""
    return ingest_features(module_workspace)


def test_tune_with_name_reports_held_out_scores_of_stored_run(shared_workspace, run_cli, tmp_path):
    ratings_path = write_ratings(tmp_path)
    options = ("--ratings", ratings_path, "--trials", 8, "--name", "best", "--json")
    result = run_cli("tune", *options).json
    trials, [reported] = pd.DataFrame(result["trials"]), result["scores"]
    assert trials["score"].max() > trials["score"][0]
    assert trials["changes"][trials["score"].idxmax()] == result["changes"] != {}

    shared_workspace.train(HMSGE(), "base", keep="final")
    shared_workspace.train(Concat(), "held-out", words=result["held_out"])
    default, best = shared_workspace.evaluate(
        "base", "best", ratings=ratings_path, within="held-out", resamples=0
    ).itertuples()
    assert best.score == pytest.approx(reported["score"], abs=1e-4)
    assert default.score == pytest.approx(reported["default"], abs=1e-4)
    assert (best.used, len(result["held_out"])) == (reported["used"], 30)
    assert not best.tuned

    # On all pairs, the scores of the tuned run and of its descendants are marked as biased.
    shared_workspace.edge_link("w01", "w40", at="best", tag="linked")
    options = ("--ratings", ratings_path, "--resamples", 0, "--latex", "scores.tex")
    output = run_cli("evaluate", "base", "best", "linked", *options).stdout
    assert re.findall(r"score of (\w+) is biased", output) == ["best", "linked"]
    caption = (tmp_path / "scores.tex").read_text()
    assert re.findall(r"settings of (\w+) were selected", caption) == ["best", "linked"]
    other_path = ratings_path.copy(tmp_path / "other.csv")
    assert not shared_workspace.evaluate("best", ratings=other_path, resamples=0)["tuned"].any()


def test_tune_ignores_ratings_of_held_out_words_and_stores_nothing(shared_workspace, tmp_path):
    version_count = len(shared_workspace.log())
    original = shared_workspace.tune(write_ratings(tmp_path), trials=3)

    def negate_held_out(word, other_word, rating):
        return -rating if {word, other_word} & set(original.held_out) else rating

    negated = shared_workspace.tune(write_ratings(tmp_path, negate_held_out), trials=3)
    pd.testing.assert_frame_equal(original.trials, negated.trials)
    assert negated.scores["score"][0] == pytest.approx(-original.scores["score"][0])
    assert len(shared_workspace.log()) == version_count


def test_tune_with_too_few_ratings_raises(shared_workspace, write_file):
    with pytest.raises(InputError, match="10 rated pairs"):
        shared_workspace.tune(write_file("three.csv", "w01,w02,1\nw01,w03,2\nw02,w03,3\n"))


def test_tune_with_zero_hold_out_raises(shared_workspace, tmp_path):
    with pytest.raises(InputError, match="hold_out"):
        shared_workspace.tune(write_ratings(tmp_path), hold_out=0)


def test_tune_with_name_of_existing_tag_raises(shared_workspace, tmp_path):
    shared_workspace.tag("input/text", "existing")
    with pytest.raises(ConflictError, match="existing"):
        shared_workspace.tune(write_ratings(tmp_path), name="existing")
