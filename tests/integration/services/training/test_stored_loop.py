"""The training loop records provenance, and takes its state from the store."""

from dataclasses import asdict
from threading import Event

import numpy as np
import pytest

from support.local_server import wait_until
from support.patching import SimulatedInterrupt, raise_interrupt, run_after_call
from support.samples import WORDS, ingest_features
from support.store import count_orphan_nodes, get_version_hashes
from support.training import MINIMAL_HMSGE, interrupt_after_step
from wordstrata import HMSGE, ConflictError, InputError, NotFoundError, StoreError
from wordstrata.graphstore import version_writer
from wordstrata.services.training import step_writer, stored_loop

SEED = 7
BASE_REFS = [
    *(f"base/{graph}@{iteration}" for iteration in range(2) for graph in ("text", "visual")),
    "base/joint@0",
    "base/joint@1",
]
SET_WEIGHTS = """
MATCH (v:GraphVersion {ref: $ref}) MATCH (:Meaning {version: v.id})-[e:NEAR]->()
SET e.weight = 0.1
"""
DELETE_EDGES = """
MATCH (v:GraphVersion {ref: $ref}) MATCH (:Meaning {version: v.id})-[e:NEAR]->()
DELETE e
"""


@pytest.fixture(scope="module")
def shared_workspace(module_workspace):
    """A workspace with inputs, to which each test adds runs under its own names."""
    return ingest_features(module_workspace)


@pytest.fixture(scope="module")
def base_run(shared_workspace):
    return shared_workspace.train(HMSGE(), "base", seed=SEED, device="cpu")


def test_train_records_provenance_of_each_version(shared_workspace, base_run):
    assert (base_run.versions, base_run.inferred) == (BASE_REFS, {"text": [], "visual": ["w00"]})
    log = shared_workspace.log().set_index("ref")
    assert log["parents"]["base/text@0"] == ["input/text@0"]
    assert log["parents"]["base/visual@1"] == ["base/visual@0"]
    assert log["parents"]["base/joint@0"] == ["base/text@1", "base/visual@1"]
    assert log["tags"]["base/joint@1"] == ["base", "base/joint"]
    expected_inputs = {
        modality: {"ref": f"input/{modality}@0", "hash": log["hash"][f"input/{modality}@0"]}
        for modality in ("text", "visual")
    }
    for ref, row in log.loc[BASE_REFS].iterrows():
        assert (row["seed"], row["inputs"], row["edges"]) == (SEED, expected_inputs, 600)
        assert row["settings"] == asdict(HMSGE())
        assert row["loss"] > 0 or ref == "base/joint@0"  # A concatenation has no loss.


@pytest.mark.usefixtures("base_run")
@pytest.mark.parametrize(
    ("step_number", "modified_version", "next_version"),
    [(1, "text@0", "text@1"), (1, "visual@0", "text@1"), (3, "joint@0", "joint@1")],
)
def test_train_with_modified_stored_weights_changes_next_version(
    shared_workspace, neo4j_server, step_number, modified_version, next_version
):
    name = f"modified-{modified_version.replace('@', '')}"

    def modify_weights():
        neo4j_server.run_query(SET_WEIGHTS, ref=f"{name}/{modified_version}")

    def compute_max_difference(version):
        vectors = shared_workspace.vectors(f"{name}/{version}")
        return np.abs((vectors - shared_workspace.vectors(f"base/{version}")).to_numpy()).max()

    with (
        run_after_call(version_writer, "publish_step", step_number, modify_weights),
        interrupt_after_step(step_number + 1),
    ):
        shared_workspace.train(HMSGE(), name, seed=SEED, device="cpu")
    assert compute_max_difference(modified_version) == 0
    assert compute_max_difference(next_version) > 1e-4


def test_train_with_weights_modified_during_run_equals_resumed_run(shared_workspace, neo4j_server):
    def modify_weights(name):
        neo4j_server.run_query(SET_WEIGHTS, ref=f"{name}/text@0")

    with run_after_call(version_writer, "publish_step", 1, lambda: modify_weights("running")):
        shared_workspace.train(HMSGE(), "running", device="cpu")
    with interrupt_after_step(1):
        shared_workspace.train(HMSGE(), "resumed", device="cpu")
    modify_weights("resumed")
    shared_workspace.resume("resumed", device="cpu")
    expected_hashes = get_version_hashes(shared_workspace, "resumed")
    assert get_version_hashes(shared_workspace, "running") == expected_hashes
    assert not count_orphan_nodes(neo4j_server)


def test_train_interrupted_while_computing_stores_the_previous_step(shared_workspace):
    with (
        run_after_call(stored_loop, "run_step", 2, raise_interrupt),
        pytest.raises(SimulatedInterrupt),
    ):
        shared_workspace.train(MINIMAL_HMSGE, "stopped")
    assert shared_workspace.log("stopped")["ref"].tolist() == ["stopped/text@0", "stopped/visual@0"]


def test_train_with_version_damaged_before_its_read_leaves_no_draft(shared_workspace, neo4j_server):
    next_step_written = Event()

    def delete_edges():
        wait_until(next_step_written.is_set)
        neo4j_server.run_query(DELETE_EDGES, ref="damaged/text@0")

    with (
        run_after_call(step_writer, "fill_drafts", 2, next_step_written.set),
        run_after_call(version_writer, "publish_step", 1, delete_edges),
        pytest.raises(StoreError, match="damaged/text@0 no longer holds the edges"),
    ):
        shared_workspace.train(MINIMAL_HMSGE, "damaged")
    assert not count_orphan_nodes(neo4j_server)


def test_train_taken_over_stops_inside_the_next_step(shared_workspace, neo4j_server, monkeypatch):
    run_step = stored_loop.run_step

    def run_endless_step(learner, step_index, contents, seed, progress):
        if step_index == 0:
            version_writer.take_over_run(neo4j_server.database, "lost")
            return run_step(learner, step_index, contents, seed, progress)
        with progress("Epoch", None) as advance, pytest.raises(ConflictError) as error_info:
            wait_until(lambda: advance(1))
        reported_errors.append(error_info.value)
        raise error_info.value

    reported_errors = []
    monkeypatch.setattr(stored_loop, "run_step", run_endless_step)
    with pytest.raises(ConflictError, match="taken over") as error_info:
        shared_workspace.train(MINIMAL_HMSGE, "lost")
    assert reported_errors == [error_info.value]
    assert not count_orphan_nodes(neo4j_server)


@pytest.mark.usefixtures("base_run")
def test_train_with_stored_recipe_stores_nothing(shared_workspace, neo4j_server):
    node_count = neo4j_server.count_matches()
    assert not shared_workspace.train(HMSGE(), "base", modalities="visual,text", seed=SEED).changed
    assert neo4j_server.count_matches() == node_count


@pytest.mark.usefixtures("base_run")
@pytest.mark.parametrize(
    "arguments", [{"seed": 1}, {"modalities": ["text"]}, {"words": "shared"}], ids=str
)
def test_train_with_other_recipe_raises_conflict(shared_workspace, neo4j_server, arguments):
    node_count = neo4j_server.count_matches()
    with pytest.raises(ConflictError, match="other inputs or settings"):
        shared_workspace.train(HMSGE(), "base", **{"seed": SEED, **arguments})
    assert neo4j_server.count_matches() == node_count


def test_train_result_depends_only_on_seed(shared_workspace):
    seed_by_name = {"first": 0, "repeated": 0, "reseeded": 1}
    for name, seed in seed_by_name.items():
        shared_workspace.train(MINIMAL_HMSGE, name, seed=seed, device="cpu")
    first, repeated, reseeded = (
        get_version_hashes(shared_workspace, name) for name in seed_by_name
    )
    assert first == repeated != reseeded


def test_train_with_paper_preset_stores_every_iteration(shared_workspace):
    shared_workspace.train(HMSGE.paper(), "paper", words=WORDS[:20])
    last_versions = shared_workspace.log("paper").groupby("graph").last()
    assert last_versions["iteration"].to_dict() == {"joint": 5, "text": 5, "visual": 5}
    assert last_versions["dimensions"].to_dict() == {"joint": 30, "text": 15, "visual": 15}


@pytest.mark.parametrize(
    ("arguments", "error_type", "message"),
    [
        ({"modalities": "text,sound"}, NotFoundError, "input/sound"),
        ({"modalities": "text,text"}, InputError, r"`modalities`.*\['text', 'text'\]"),
        ({"seed": -1}, InputError, "`seed`.* not -1"),
        ({"device": "tpu"}, InputError, "`device`.* not 'tpu'"),
        ({"words": ["emu"]}, InputError, "at least 3 words.*'text' has 0"),
    ],
)
def test_train_with_invalid_argument_leaves_name_available(
    shared_workspace, neo4j_server, arguments, error_type, message
):
    with pytest.raises(error_type, match=message):
        shared_workspace.train(HMSGE(), "rejected", **arguments)
    assert not neo4j_server.count_matches("(:TrainingRun {name: 'rejected'})")
