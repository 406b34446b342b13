"""Skip-gram in the training loop. The tests share one workspace, and each adds its own runs."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from support.corpus import (
    SMALL_SETTINGS,
    VISUAL_FEATURES,
    correlate_with_true_cosines,
    make_small_skipgram,
    write_corpus,
)
from support.in_memory_skipgram import fit_skipgram
from support.patching import SimulatedInterrupt, raise_interrupt, run_after_call
from support.samples import find_nearest_words
from support.store import count_orphan_nodes, get_version_hashes
from wordstrata import ConflictError, InputError, NotFoundError, SkipGram
from wordstrata.graphstore import checkpoints, drafts, version_writer

METHODS = {
    "model_a": make_small_skipgram(),
    "model_b": make_small_skipgram(variant="b"),
    "paper": replace(SkipGram.paper(), **SMALL_SETTINGS),
}


@pytest.fixture(scope="module")
def training_options(module_workspace, corpus_path):
    """The arguments of the reference runs."""
    module_workspace.ingest(VISUAL_FEATURES, "visual")
    return {"corpus": corpus_path, "visual": "visual", "seed": 3, "device": "cpu"}


@pytest.fixture(scope="module")
def reference_runs(module_workspace, training_options):
    """An uninterrupted run of each of `METHODS`, under the same name. Tests only read them."""
    return {
        name: module_workspace.train(method, name, **training_options)
        for name, method in METHODS.items()
    }


def list_checkpointed_refs(neo4j_server, run_name):
    query = "MATCH (v:GraphVersion {run: $run})-[:HAS_CHECKPOINT]->() RETURN DISTINCT v.ref"
    return [ref for [ref] in neo4j_server.run_query(query, run=run_name)]


def read_stored_counts(neo4j_server, ref):
    query = """MATCH (v:GraphVersion {ref: $ref}) MATCH (m:Meaning {version: v.id})
        RETURN m.word, m.count"""
    return dict(neo4j_server.run_query(query, ref=ref))


def test_train_stores_each_epoch_as_version(module_workspace, reference_runs):
    log = module_workspace.log("model_a")
    refs = ["model_a/joint@0", "model_a/joint@1", "model_a/joint@2"]
    assert reference_runs["model_a"].versions == refs
    assert log[["words", "edges"]].to_numpy().tolist() == [[100, 1000], [100, 1000], [240, 2400]]
    assert log["parents"].tolist() == [["input/visual@0"], [refs[0]], [refs[1]]]
    assert log["loss"].is_monotonic_decreasing
    assert log["visual_loss"][2] < log["visual_loss"][0]
    assert (log["settings"][0]["window"], log["settings"][0]["min_count"]) == (5, 5)


def test_train_stores_word_counts(module_workspace, neo4j_server, reference_runs, corpus_path):
    run, counts = reference_runs["model_a"], Counter(corpus_path.read_text().split())
    assert (run.corpus["tokens"], run.corpus["pictured"]) == (counts.total(), len(VISUAL_FEATURES))
    assert read_stored_counts(neo4j_server, run.ref) == counts
    assert dict(module_workspace.to_networkx(run.name).nodes("count")) == counts
    first_epoch_counts = read_stored_counts(neo4j_server, run.versions[0])
    assert sorted(first_epoch_counts.values()) == sorted(counts.values())[-100:]


@pytest.mark.usefixtures("reference_runs")
def test_train_learns_true_similarities_and_stores_nearest_neighbours(module_workspace):
    vectors = module_workspace.vectors("model_a")
    assert correlate_with_true_cosines(vectors.index, vectors) > 0.9
    neighbours = module_workspace.neighbours("w050", "model_a")
    assert neighbours["word"].tolist() == find_nearest_words(vectors)["w050"]


def test_train_retains_only_last_checkpoint(neo4j_server, reference_runs):
    for run in reference_runs.values():
        assert list_checkpointed_refs(neo4j_server, run.name) == [run.ref]
    assert count_orphan_nodes(neo4j_server) == 0


def test_train_with_chunked_checkpoint_equals_training_in_memory(
    module_workspace, corpus_path, monkeypatch
):
    monkeypatch.setattr(checkpoints, "CHUNK_BYTES", 1_000)
    method = make_small_skipgram(epochs=2)
    module_workspace.train(method, "text_only", corpus=corpus_path, device="cpu")
    expected = [content.graph.compute_hash() for content in fit_skipgram(method, corpus_path)]
    assert get_version_hashes(module_workspace, "text_only") == expected


def test_train_with_smaller_vocabulary_stores_same_vectors(module_workspace, training_options):
    method = make_small_skipgram(epochs=1)
    module_workspace.train(method, "all_words", **training_options)
    run = module_workspace.train(replace(method, vocabulary=30), "top_words", **training_options)
    assert run.words == 30
    vectors = module_workspace.vectors("top_words")
    expected = module_workspace.vectors("all_words").loc[vectors.index]
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


@pytest.mark.usefixtures("reference_runs")
@pytest.mark.parametrize("method_name", METHODS)
def test_train_with_other_seed_gives_other_vectors(
    module_workspace, training_options, train_until_interrupted, method_name
):
    run_name, options = f"reseeded_{method_name}", training_options | {"seed": 4}
    train_until_interrupted(module_workspace, METHODS[method_name], run_name, **options)
    [first_hash] = get_version_hashes(module_workspace, run_name)
    assert first_hash != get_version_hashes(module_workspace, method_name)[0]


@pytest.mark.usefixtures("reference_runs")
@pytest.mark.parametrize("method_name", METHODS)
def test_resume_after_interruption_equals_uninterrupted_run(
    module_workspace, neo4j_server, training_options, train_until_interrupted, method_name
):
    run_name = f"resumed_{method_name}"
    train_until_interrupted(module_workspace, METHODS[method_name], run_name, **training_options)
    with (
        pytest.MonkeyPatch.context() as monkeypatch,
        run_after_call(version_writer, "publish_version", 1, raise_interrupt),
    ):
        # A process that is killed does not delete its drafts.
        monkeypatch.setattr(drafts, "delete_abandoned_drafts", lambda *_, **__: None)
        with pytest.raises(SimulatedInterrupt):
            module_workspace.resume(run_name, device="cpu")
    assert list_checkpointed_refs(neo4j_server, run_name) == [f"{run_name}/joint@0"]

    assert module_workspace.resume(run_name, device="cpu").changed
    expected_hashes = get_version_hashes(module_workspace, method_name)
    assert get_version_hashes(module_workspace, run_name) == expected_hashes
    assert count_orphan_nodes(neo4j_server) == 0


def test_resume_identifies_corpus_by_content(
    module_workspace, train_until_interrupted, tmp_path, write_file
):
    method, original_path = make_small_skipgram(epochs=2), tmp_path / "original.txt"
    write_corpus(original_path, line_count=400)
    train_until_interrupted(module_workspace, method, "relocated", corpus=original_path)
    copy_path = write_file("copy.txt", original_path.read_text().upper())

    write_corpus(original_path, line_count=400, seed=1)
    with pytest.raises(InputError, match="is not the text"):
        module_workspace.resume("relocated")
    original_path.unlink()
    with pytest.raises(NotFoundError, match="no longer at"):
        module_workspace.resume("relocated")

    assert module_workspace.resume("relocated", corpus=copy_path).ref == "relocated/joint@1"
    assert not module_workspace.resume("relocated").changed
    assert not module_workspace.train(method, "relocated", corpus=copy_path).changed
    write_corpus(original_path, line_count=400, seed=1)
    with pytest.raises(ConflictError, match="other inputs"):
        module_workspace.train(method, "relocated", corpus=original_path)


@pytest.mark.usefixtures("reference_runs")
@pytest.mark.parametrize("method_name", ["model_a", "paper"])
def test_resume_after_zeroing_edge_weights_differs_only_with_edge_term(
    module_workspace, neo4j_server, training_options, train_until_interrupted, method_name
):
    method, run_name = METHODS[method_name], f"zeroed_{method_name}"
    train_until_interrupted(module_workspace, method, run_name, **training_options)
    neo4j_server.run_query(
        """MATCH (v:GraphVersion {ref: $ref}) MATCH (:Meaning {version: v.id})-[e:NEAR]->()
        SET e.weight = 0.0""",
        ref=f"{run_name}/joint@0",
    )
    module_workspace.resume(run_name, device="cpu")
    hashes, reference_hashes = (
        np.array(get_version_hashes(module_workspace, name)) for name in (run_name, method_name)
    )
    has_edge_term = method_name == "model_a"
    assert (hashes != reference_hashes).tolist() == [False, has_edge_term, has_edge_term]


@pytest.mark.parametrize("method_name", ["model_a", pytest.param("paper", marks=pytest.mark.slow)])
def test_train_from_edit_satisfies_edits_in_every_epoch(
    module_workspace, training_options, method_name
):
    workspace = module_workspace
    parent, linked, edited, two_epochs, fine_tuned = (
        f"{prefix}_{method_name}"
        for prefix in ("parent", "linked", "edited", "two_epochs", "fine_tuned")
    )
    workspace.train(METHODS[method_name], parent, keep="final", **training_options)
    nearest_words = find_nearest_words(workspace.vectors(parent), 200)
    workspace.edge_link("w230", nearest_words["w230"][-1], at=parent, tag=linked)
    edit = workspace.edge_cut("w200", nearest_words["w200"][0], at=linked, tag=edited)
    assert edit.method == "skipgram"
    workspace.delete(parent, linked, force=True)  # An edit has its own copy of the checkpoint.

    run = workspace.train(SkipGram(epochs=2), two_epochs, from_=edited)
    assert (run.edits, run.unmet, run.start) == (2, [], f"{edited}/joint@0")
    for ref in run.versions:
        assert workspace.query("versions.edits", at=ref)["holds"].tolist() == [True, True]

    assert len(workspace.train(SkipGram(), fine_tuned, from_=edited, visual="visual").versions) == 1
    assert workspace.diff(edited, fine_tuned).overlap > 0.8


def test_train_matches_sense_tagged_and_capitalised_pictures(module_workspace, corpus_path):
    words = ["W001", "w002_(a)", "w002_(b)", "w003", "w003_(a)", "yeti"]
    module_workspace.ingest(dict(zip(words, VISUAL_FEATURES.values(), strict=False)), "senses")
    method = make_small_skipgram(epochs=1, vocabulary=30)
    run = module_workspace.train(method, "with_senses", corpus=corpus_path, visual="senses")
    assert run.borrowed == {"senses": {"w001": "W001", "w002": "w002_(a) + w002_(b)"}}
    assert (run.missing, run.corpus["pictured"]) == (["yeti"], 3)


def test_train_inherits_edits_of_visual_modality(module_workspace, corpus_path):
    words = ["W001", "w002_(a)", "w002_(b)", "w003", "yeti"]
    module_workspace.ingest(dict(zip(words, VISUAL_FEATURES.values(), strict=False)), "photos")
    pairs = [("W001", "w002_(a)"), ("w002_(a)", "w002_(b)"), ("w003", "yeti")]
    module_workspace.edge_link(pairs=pairs, at="input/photos", tag="linked_photos")
    method = make_small_skipgram(epochs=1, vocabulary=30)
    module_workspace.train(method, "with_edits", corpus=corpus_path, visual="linked_photos")
    edits = module_workspace.query("versions.edits", at="with_edits")
    assert edits[["word", "word2", "holds"]].to_numpy().tolist() == [["w001", "w002", True]]
