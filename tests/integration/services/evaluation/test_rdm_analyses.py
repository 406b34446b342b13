"""Stacks, references, categories and partitions, through `evaluate` and `tune`."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata, spearmanr

from support.ratings import write_ratings
from support.samples import WORDS, ingest_features
from support.synthetic import CLUSTER_SIZE
from wordstrata import Concat, InputError, NotFoundError

SHARED_WORDS = WORDS[1:]
CLUSTERS = np.arange(1, len(WORDS)) // CLUSTER_SIZE


@pytest.fixture(scope="module")
def shared_workspace(module_workspace):
    """A workspace with `text` and `visual`, and their concatenation `both`."""
    ingest_features(module_workspace).train(Concat(), "both")
    return module_workspace


def compute_distances(workspace, ref, words=SHARED_WORDS):
    return pdist(workspace.vectors(ref).loc[words].astype(float), "cosine")


def make_stack(workspace):
    distances = compute_distances(workspace, "input/visual")
    return distances + np.random.default_rng(0).normal(0, 0.3, (4, len(distances)))


def test_evaluate_stack_within_categories_reports_and_stores_both_ceilings(
    shared_workspace, run_cli, tmp_path
):
    stack = make_stack(shared_workspace)
    np.savez(tmp_path / "brain.npz", words=SHARED_WORDS, rdms=list(map(squareform, stack)))
    pd.DataFrame({"word": SHARED_WORDS, "category": [f"c{index}" for index in CLUSTERS]}).to_csv(
        tmp_path / "kinds.csv", index=False
    )
    command = "evaluate both --rdm brain.npz --categories kinds.csv --within-categories"
    rows = run_cli(*command.split(), "--resamples", 0, "--csv", "scores.csv", "--json").json
    plain, within = rows[-2:]
    distances, is_within = (
        compute_distances(shared_workspace, "both"),
        pdist(CLUSTERS[:, None]) == 0,
    )
    for row, selection in ((plain, slice(None)), (within, is_within)):
        scores = [spearmanr(distances[selection], values[selection]).statistic for values in stack]
        assert row["subject_scores"] == pytest.approx(scores)
        assert row["score"] == pytest.approx(np.mean(scores))
        assert row["noise_ceiling_low"] < row["noise_ceiling_high"]
    assert plain["group_score"] == pytest.approx(spearmanr(distances, stack.mean(0)).statistic)
    assert (within["metric"], within["used"]) == ("rsa_spearman_within_categories", is_within.sum())
    stored = shared_workspace.query("versions.scores", run="both").query("benchmark == 'brain'")
    assert stored["noise_ceiling_low"].tolist() == [row["noise_ceiling_low"] for row in rows[-2:]]
    assert len(pd.read_csv(tmp_path / "scores.csv")) == len(rows)


def test_evaluate_reference_equals_its_exported_embedding(shared_workspace, tmp_path):
    shared_workspace.export("input/visual", tmp_path / "visual.bin")
    sources = ["input/visual", shared_workspace.vectors("input/visual"), tmp_path / "visual.bin"]
    scores = shared_workspace.evaluate("input/text", rdm=sources, store=False)
    distances = (
        compute_distances(shared_workspace, f"input/{name}") for name in ("text", "visual")
    )
    assert scores["score"].tolist() == pytest.approx([spearmanr(*distances).statistic] * 3)
    assert scores["benchmark"].tolist() == ["input/visual", "rdm", "visual"]


def test_evaluate_partition_of_run_equals_that_of_its_inputs(shared_workspace, tmp_path):
    path = write_ratings(tmp_path)
    of_run, of_inputs = (
        shared_workspace.evaluate(*refs, ratings=path, partition=True).dropna(subset="predictors")
        for refs in (["both"], ["input/text", "input/visual"])
    )
    assert of_run["metric"].tolist() == [
        "unique_variance:text",
        "unique_variance:visual",
        "shared_variance:text+visual",
        "total_variance",
    ]
    assert of_run["score"].tolist() == pytest.approx(of_inputs["score"].tolist())
    assert of_inputs["ref"].tolist()[:2] == ["input/text", "input/visual"]
    assert of_inputs["versus"].isna().all()
    # The ratings are the visual cosines.
    assert of_run["score"].iloc[[0, 3]].tolist() == pytest.approx([0, 1], abs=1e-6)


def test_evaluate_partition_of_shuffled_run_uses_shuffled_input(shared_workspace):
    shared_workspace.train(Concat(), "control", shuffle="visual")
    scores = shared_workspace.evaluate("control", rdm="input/visual", partition=True)
    ranks = [
        rankdata(compute_distances(shared_workspace, f"input/{name}"))
        for name in ("text", "visual")
    ]
    _, _, visual, _, total = scores.itertuples()
    assert visual.p_value > 0.05
    assert total.score == pytest.approx(np.corrcoef(ranks)[0, 1] ** 2, abs=0.01)


@pytest.mark.parametrize(
    ("refs", "arguments", "error_type", "message"),
    [
        (["input/text"], {"rdm": "both"}, InputError, "fuses several modalities"),
        (["both", "both/joint"], {"rdm": "both"}, InputError, "named more than once"),
        (["both"], {"concreteness": {"w01": 1, "w02": 2}}, InputError, "requires `ratings`"),
        (["both"], {"rdm": "data/brain"}, NotFoundError, "neither a file nor a version"),
    ],
)
def test_evaluate_partition_with_invalid_argument_raises(
    shared_workspace, refs, arguments, error_type, message
):
    with pytest.raises(error_type, match=message):
        shared_workspace.evaluate(*refs, partition=True, **arguments)


def test_tune_with_stack_reports_score_of_evaluate_on_held_out_words(shared_workspace):
    stack = (SHARED_WORDS, make_stack(shared_workspace))
    result = shared_workspace.tune(rdm=stack, trials=1, name="tuned")
    shared_workspace.train(Concat(), "held-out", words=result.held_out)
    expected = shared_workspace.evaluate("tuned", rdm=stack, within="held-out")
    columns = ["score", "low", "high", "noise_ceiling_low", "used", "total"]
    pd.testing.assert_frame_equal(result.scores[columns], expected[columns], atol=1e-4)
