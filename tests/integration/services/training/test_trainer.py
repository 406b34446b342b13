"""Stored training is exact, atomic and isolated from other writers."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support.in_memory import build_inputs, fit_graphs
from support.patching import SimulatedInterrupt, raise_interrupt, run_after_call
from support.samples import WORDS, make_features
from support.store import count_orphan_nodes, get_version_hashes
from support.synthetic import make_clustered_features
from support.training import MINIMAL_HMSGE
from wordstrata import HMSGE, ConflictError, InputError, NotFoundError
from wordstrata.graphstore import batch_sizes, drafts, version_reader, version_writer

MINIMAL_REFS = ["base/text@0", "base/visual@0", "base/joint@0"]
READ_BASE_CONTENT = """
MATCH (v:GraphVersion {run: 'base'}) MATCH (m:Meaning {version: v.id})-[e:NEAR]-(n)
RETURN v, m, e, n.word ORDER BY elementId(e), m.word
"""


def test_train_with_small_batches_equals_in_memory_fit(workspace, monkeypatch):
    monkeypatch.setattr(batch_sizes, "MAX_BATCH_WORDS", 7)
    monkeypatch.setattr(version_reader, "MAX_PAGE_VALUES", 300)
    method, features = HMSGE(dimensions=16, iterations=1), make_clustered_features(len(WORDS), 20)
    for modality, vectors in features.items():
        workspace.ingest(dict(zip(WORDS, vectors, strict=True)), modality)
    workspace.train(method, "base", device="cpu")
    expected_vectors = fit_graphs(build_inputs(features), method)["joint"].vectors
    assert np.array_equal(workspace.vectors("base"), expected_vectors)


def test_train_versions_are_unchanged_by_later_operations(workspace_with_inputs, neo4j_server):
    workspace = workspace_with_inputs
    workspace.train(MINIMAL_HMSGE, "base", words=WORDS[:20])
    original_content = neo4j_server.run_query(READ_BASE_CONTENT)
    workspace.ingest(make_features()["visual"], "text", replace=True)
    workspace.train(MINIMAL_HMSGE, "next", modalities="text=base,visual", words="shared")
    workspace.tag("base", "v1")
    assert not workspace.resume("base").changed
    assert neo4j_server.run_query(READ_BASE_CONTENT) == original_content
    assert len(original_content) == len(MINIMAL_REFS) * 2 * 200


def test_train_interrupted_within_step_publishes_none_of_its_versions(
    workspace_with_inputs, neo4j_server
):
    workspace = workspace_with_inputs
    with (
        run_after_call(version_writer, "publish_version", 3, raise_interrupt),
        pytest.raises(SimulatedInterrupt),
    ):
        workspace.train(HMSGE(dimensions=8), "base")
    assert workspace.log("base")["ref"].tolist() == ["base/text@0", "base/visual@0"]
    assert workspace.neighbours("w01", "base/text").attrs["ref"] == "base/text@0"
    with pytest.raises(NotFoundError, match="wordstrata resume base"):
        workspace.neighbours("w01", "base")
    assert not count_orphan_nodes(neo4j_server)


@pytest.mark.parametrize("operation", ["train", "ingest"])
def test_retry_after_killed_process_deletes_its_invisible_drafts(
    workspace_with_inputs, neo4j_server, operation
):
    workspace = workspace_with_inputs

    def start_operation():
        if operation == "train":
            return workspace.train(MINIMAL_HMSGE, "base")
        return workspace.ingest({"owl": [1, 0], "cat": [0, 1]}, "base")

    with (
        pytest.MonkeyPatch.context() as monkeypatch,
        run_after_call(version_writer, "publish_version", 1, raise_interrupt),
    ):
        # A killed process runs no cleanup.
        monkeypatch.setattr(drafts, "delete_abandoned_drafts", lambda *_, **__: None)
        with pytest.raises(SimulatedInterrupt):
            start_operation()
    assert count_orphan_nodes(neo4j_server)
    assert workspace.log()["ref"].tolist() == ["input/text@0", "input/visual@0"]
    assert (workspace.resume("base") if operation == "train" else start_operation()).changed
    assert not count_orphan_nodes(neo4j_server)


def test_train_after_takeover_publishes_nothing(workspace_with_inputs, neo4j_server):
    with (
        neo4j_server.connect_workspace() as other_workspace,
        run_after_call(version_writer, "publish_step", 1, lambda: other_workspace.resume("base")),
        pytest.raises(ConflictError, match="taken over"),
    ):
        workspace_with_inputs.train(MINIMAL_HMSGE, "base")
    assert workspace_with_inputs.log("base")["ref"].tolist() == MINIMAL_REFS
    assert not count_orphan_nodes(neo4j_server)


def test_train_in_concurrent_workspaces_keeps_runs_separate(workspace, neo4j_server):
    def ingest_and_train(name):
        with neo4j_server.connect_workspace() as thread_workspace:
            thread_workspace.ingest(make_features()["text"], name)
            modalities = {"text": f"input/{name}"}
            thread_workspace.train(MINIMAL_HMSGE, name, modalities=modalities, device="cpu")
            return get_version_hashes(thread_workspace, name)

    with ThreadPoolExecutor(3) as pool:
        first_hashes, second_hashes, third_hashes = pool.map(ingest_and_train, "abc")
    assert first_hashes == second_hashes == third_hashes
    assert neo4j_server.count_matches("(:VocabularyWord)") == 60
    assert neo4j_server.count_matches("()-[:NEAR]->()") == workspace.log()["edges"].sum()


def test_train_with_mostly_unshared_words_requires_words_argument(workspace):
    text, visual = make_features().values()
    workspace.ingest(text, "text")
    workspace.ingest(visual, "visual", words=WORDS[1:21])
    with pytest.raises(InputError, match=r"Only 20 of the 60.*--words"):
        workspace.train(MINIMAL_HMSGE, "base")
    assert workspace.train(MINIMAL_HMSGE, "base", words="shared").words == 20
    assert len(workspace.train(MINIMAL_HMSGE, "all", words="all").inferred["visual"]) == 40
    run = workspace.train(MINIMAL_HMSGE, "listed", words=["W00", "emu", *WORDS[1:9]])
    assert (run.words, run.matches, run.missing) == (9, {"W00": ["w00"]}, ["emu"])


def test_train_with_sense_tags_gives_each_sense_the_untagged_vector(workspace):
    text, visual = make_features().values()
    senses = {"bat_(animal)": visual["w01"] + 1, "bat_(club)": visual["w59"] + 1}
    workspace.ingest(text | {"bat": text["w01"] + 1}, "text")
    workspace.ingest(visual | senses, "visual")
    run = workspace.train(MINIMAL_HMSGE, "base")
    assert run.borrowed["text"] == {"bat_(animal)": "bat", "bat_(club)": "bat"}
    with pytest.raises(NotFoundError, match=r"bat_\(animal\).*bat_\(club\)"):
        workspace.neighbours("bat", "base")
