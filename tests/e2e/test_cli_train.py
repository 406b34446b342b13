"""`wordstrata train` with the baseline methods."""

import pytest

from support.samples import WORDS, ingest_features
from support.training import write_labels


@pytest.fixture(scope="module")
def shared_workspace(module_workspace):
    """A workspace with inputs, to which each test adds a run under its method's name."""
    return ingest_features(module_workspace)


@pytest.mark.parametrize("method", ["concat", "svd", "cca", "ctl", "sae", "snf"])
def test_train_baseline_stores_run_once(shared_workspace, run_cli, method):
    command = ["train", method, "--name", method, "--json"]
    run = run_cli(*command, "--modalities", "text,visual").json
    modality_refs = [f"{method}/text@0", f"{method}/visual@0"] if method in ("ctl", "sae") else []
    assert run["versions"] == [*modality_refs, f"{method}/joint@0"]
    assert run["inferred"]["visual"] == ["w00"]
    expected_parents = modality_refs or ["input/text@0", "input/visual@0"]
    assert shared_workspace.log(method)["parents"].iloc[-1] == expected_parents
    assert set(shared_workspace.neighbours("w30", method, 3)["word"]) < set(WORDS[24:36])
    assert not run_cli(*command).json["changed"]


def test_train_gcn_reduces_loss_and_stores_each_iteration(shared_workspace, run_cli, tmp_path):
    labels_path = write_labels(tmp_path / "labels.csv")
    result = run_cli(
        "train", "gcn", "--name", "gcn", "--labels", labels_path, "--steps", 5, "--json"
    )
    assert result.json["versions"] == [f"gcn/joint@{iteration}" for iteration in range(4)]
    assert result.json["labelled"] == 42
    losses = shared_workspace.log("gcn")["loss"]
    assert losses.iloc[-1] < losses[0] / 2
