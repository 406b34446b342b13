"""Scores of stored versions: comparing them, and storing them."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from support.ratings import write_ratings
from support.samples import WORDS, compute_cosines, make_features
from wordstrata import HMSGE, Concat, InputError
from wordstrata.core.arrays import standardise_rows
from wordstrata.graphstore.database import Database


@pytest.mark.usefixtures("workspace_with_inputs")
def test_evaluate_two_versions_compares_second_with_first(run_cli, tmp_path):
    arguments = ("evaluate", "input/text", "input/visual", "--ratings", write_ratings(tmp_path))
    text, visual = run_cli(*arguments, "--json").json
    assert text["low"] < text["score"] < text["high"] < visual["low"]
    assert (text["versus"], text["difference"], visual["versus"]) == (None, None, "input/text")
    assert visual["difference"] == pytest.approx(visual["score"] - text["score"])
    assert visual["difference_p"] < 0.001
    assert (text["centred_score"], visual["difference_centred"]) == (None, False)
    assert "Compared with input/text" in run_cli(*arguments, "--resamples", 100).stdout


def test_evaluate_rdm_scores_only_covered_words(
    workspace_with_inputs, run_cli, write_file, tmp_path
):
    vectors = workspace_with_inputs.vectors("input/text").iloc[30::-1]
    distances = 1 - np.nan_to_num(compute_cosines(vectors), neginf=1)
    np.save(tmp_path / "brain.npy", distances)
    write_file("words.txt", "\n".join(vectors.index))
    command = "evaluate input/text input/visual --rdm brain.npy --rdm-words words.txt --json"
    text, visual = run_cli(*command.split(), "--resamples", 100).json
    assert (text["score"], text["p_value"]) == pytest.approx((1, 0), abs=1e-4)
    assert (visual["used"], visual["total"], visual["missing"]) == (435, 465, ["w00"])
    pairs = np.triu_indices(30, 1)
    visual_vectors = workspace_with_inputs.vectors("input/visual").loc[vectors.index[:30]]
    expected = spearmanr(-compute_cosines(visual_vectors)[pairs], distances[pairs]).statistic
    assert visual["score"] == pytest.approx(expected)


def test_evaluate_input_beside_run_does_not_credit_run_with_centring(workspace):
    """A one-modality concatenation only centres its words, which here are half of the input's."""
    vectors = pd.DataFrame(make_features()["text"]).T
    run_words = WORDS[:30]
    cosines = pd.DataFrame(compute_cosines(vectors.loc[run_words]), run_words, run_words).stack()
    ratings = (
        cosines[np.isfinite(cosines)].reset_index().set_axis(["word", "word2", "rating"], axis=1)
    )
    workspace.ingest(vectors + 30, "text")
    workspace.train(Concat(), "centred", words=run_words)
    raw, run = workspace.evaluate("input/text", "centred", ratings=ratings).itertuples()
    assert raw.score == workspace.evaluate("input/text", ratings=ratings)["score"][0]
    workspace.ingest(
        (run_words, standardise_rows(vectors.loc[run_words].to_numpy() + 30)), "manual"
    )
    expected = workspace.evaluate("input/manual", ratings=ratings)["score"][0]
    assert raw.score + 0.02 < raw.centred_score == pytest.approx(expected, abs=1e-4)
    assert run.difference == pytest.approx(run.score - raw.centred_score)
    assert run.difference_centred
    assert run.difference_p > 0.05


def test_evaluate_with_too_few_words_removes_stored_interval(workspace_with_inputs, neo4j_server):
    ratings = [("w01", f"w{index:02}", index) for index in range(2, 9)]
    workspace_with_inputs.evaluate("input/text", ratings=ratings)
    neo4j_server.run_query("MATCH (score:VersionScore) SET score.low = -1.0, score.high = 1.0")
    [score] = workspace_with_inputs.evaluate("input/text", ratings=ratings).itertuples()
    assert (score.low, score.high, score.report["first_row"]["word2"]) == (None, None, "w02")
    assert "at least 20 words, but 8" in score.note
    assert neo4j_server.count_matches("(score:VersionScore) WHERE score.low IS NULL") == 1


def test_evaluate_without_store_stores_nothing(workspace_with_inputs, tmp_path):
    ratings_path = write_ratings(tmp_path)
    workspace_with_inputs.evaluate("input/text", ratings=ratings_path, resamples=0, store=False)
    assert workspace_with_inputs.query("versions.scores").empty


def test_evaluate_repeatedly_stores_one_score_per_version_and_basis(
    workspace_with_inputs, tmp_path
):
    workspace, ratings_path = workspace_with_inputs, write_ratings(tmp_path)
    workspace.train(HMSGE(), "base")
    for resample_count in (100, 0):
        scores = workspace.evaluate(
            "base/text", ratings=ratings_path, history=True, resamples=resample_count
        )
    stored_scores = workspace.query("versions.scores", run="base")
    assert stored_scores["iteration"].tolist() == [0, 1]
    assert stored_scores["score"].tolist() == scores["score"].tolist()
    assert (stored_scores["low"] < stored_scores["score"]).all()

    # Fewer covered pairs and different ratings each make a new basis.
    workspace.evaluate("base/text", "input/visual", ratings=ratings_path, resamples=0)
    negated_path = write_ratings(tmp_path, lambda word, other_word, rating: -rating)
    workspace.evaluate("base/text", ratings=negated_path, resamples=0)
    bases = workspace.query("versions.scores", run="base")["basis"]
    assert bases.value_counts().tolist() == [2, 1, 1]


def test_stored_scores_survive_restore_and_are_deleted_with_version(
    workspace_with_inputs, neo4j_server, tmp_path
):
    workspace, backup_path = workspace_with_inputs, tmp_path / "all.backup"
    workspace.train(Concat(), "both")
    workspace.evaluate("both", "input/text", ratings=write_ratings(tmp_path), resamples=100)
    expected = workspace.query("versions.scores")
    workspace.backup(backup_path)
    neo4j_server.delete_all()
    with neo4j_server.connect_workspace() as restored_workspace:
        restored_workspace.restore(backup_path)
        pd.testing.assert_frame_equal(restored_workspace.query("versions.scores"), expected)
        restored_workspace.delete("both")
    assert neo4j_server.count_matches("(:VersionScore)") == 1


@pytest.mark.usefixtures("workspace_with_inputs")
def test_evaluate_on_read_only_server_returns_unstored_scores(run_cli, monkeypatch, tmp_path):
    # The server rejects writes in a read transaction.
    monkeypatch.setattr(Database, "execute_write", Database.execute_read)
    options = ("--ratings", write_ratings(tmp_path), "--resamples", 0, "--json")
    result = run_cli("evaluate", "input/text", *options)
    assert [row["stored"] for row in result.json] == [False]
    assert "not stored" in result.stderr


def test_evaluate_without_refs_raises(workspace, tmp_path):
    with pytest.raises(InputError, match="`refs` is empty"):
        workspace.evaluate(ratings=write_ratings(tmp_path))
