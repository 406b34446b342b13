"""`keep="final"` stores what a complete run holds after pruning."""

import pytest

from support.corpus import write_corpus
from support.samples import ingest_features
from support.store import count_orphan_nodes, get_version_hashes
from support.training import MINIMAL_HMSGE, SMALL_GCN, interrupt_after_step, write_labels
from wordstrata import CTL, HMSGE, ConflictError, SkipGram


@pytest.fixture(scope="module")
def shared_workspace(module_workspace):
    """A workspace with inputs, to which each test adds runs under its own names."""
    return ingest_features(module_workspace)


def get_history(workspace, run):
    """Return the reference, hash, loss and parents of each version, without the run's name."""
    log = workspace.log(run).astype({"parents": str}).replace(f"{run}/", "", regex=True)
    return log[["ref", "hash", "loss", "parents"]].fillna(0).to_numpy().tolist()


@pytest.mark.parametrize(
    "method",
    [
        HMSGE(dimensions=8, iterations=1),
        CTL(dimensions=4),
        SMALL_GCN,
        SkipGram(epochs=2, dimensions=8, threads=1),
    ],
    ids=lambda method: method.name,
)
def test_train_keep_final_equals_pruned_run(shared_workspace, tmp_path, method):
    arguments = {}
    if method.requires_labels:
        arguments["labels"] = write_labels(tmp_path / "labels.csv")
    if method.learns_from_corpus:
        arguments["corpus"] = write_corpus(tmp_path / "corpus.txt", 300)
    pruned_name, final_name = f"{method.name}-pruned", f"{method.name}-final"
    shared_workspace.train(method, pruned_name, **arguments)
    shared_workspace.prune(pruned_name)
    shared_workspace.train(method, final_name, keep="final", **arguments)
    assert get_history(shared_workspace, final_name) == get_history(shared_workspace, pruned_name)
    expected_communities = shared_workspace.communities(pruned_name)
    assert shared_workspace.communities(final_name).equals(expected_communities)


def test_resume_keep_final_inherits_policy_and_allows_continuation(
    shared_workspace, neo4j_server, run_cli
):
    with interrupt_after_step(1):
        shared_workspace.train(HMSGE(), "cut", keep="final")
    assert shared_workspace.resume("cut").versions == ["cut/text@1", "cut/visual@1", "cut/joint@1"]
    assert run_cli("train", "hmsge", "--name", "complete", "--keep", "final").exit_code == 0
    expected_hashes = get_version_hashes(shared_workspace, "complete")
    assert get_version_hashes(shared_workspace, "cut") == expected_hashes
    assert not count_orphan_nodes(neo4j_server)
    run = shared_workspace.train(HMSGE(), "next", from_="cut/visual", keep="final")
    assert len(run.versions) == 3


def test_train_keep_all_on_final_run_raises_conflict(shared_workspace):
    shared_workspace.train(MINIMAL_HMSGE, "base", keep="final")
    assert not shared_workspace.train(MINIMAL_HMSGE, "base", keep="final").changed
    with pytest.raises(ConflictError, match="keep='final'"):
        shared_workspace.train(MINIMAL_HMSGE, "base")
