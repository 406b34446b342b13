"""The baselines and the GCN in the stored training loop."""

import pytest

from support.samples import WORDS, ingest_features, make_features
from support.synthetic import CLUSTER_SIZE
from support.training import SMALL_GCN, write_labels
from wordstrata import CTL, GCN, HMSGE, SVD, Concat, ConflictError, InputError

MODALITIES = "text,visual"


@pytest.fixture(scope="module")
def labels_path(tmp_path_factory):
    return write_labels(tmp_path_factory.mktemp("labels") / "labels.csv")


@pytest.fixture(scope="module")
def shared_workspace(module_workspace, labels_path):
    """A workspace with the runs `svd`, `ctl` and `gcn`. Each test adds its own runs and inputs."""
    workspace = ingest_features(module_workspace)
    workspace.train(SVD(), "svd")
    workspace.train(CTL(), "ctl")
    workspace.train(SMALL_GCN, "gcn", labels=labels_path)
    return workspace


def test_train_with_name_of_other_method_raises_conflict(shared_workspace):
    with pytest.raises(ConflictError, match="other inputs or settings"):
        shared_workspace.train(Concat(), "svd", modalities=MODALITIES)


@pytest.mark.parametrize(("method_class", "ref"), [(SVD, "svd"), (CTL, "ctl/text"), (GCN, "gcn")])
def test_train_from_edit_satisfies_it(shared_workspace, method_class, ref):
    tag, name = f"{method_class.name}-edit", f"{method_class.name}-continued"
    assert shared_workspace.edge_link("w05", "w50", at=ref, tag=tag).method == method_class.name
    run = shared_workspace.train(method_class(), name, from_=tag)
    assert (run.edits, run.unmet) == (1, [])
    assert "w50" in shared_workspace.neighbours("w05", name)["word"].tolist()


def test_train_gcn_from_version_without_checkpoint_raises(shared_workspace):
    with pytest.raises(InputError, match="gcn/joint@0 has no checkpoint"):
        shared_workspace.train(GCN(), "rejected", from_="gcn/joint@0")


@pytest.mark.parametrize(("modality", "affects_result"), [("visual", True), ("text", False)])
def test_train_gcn_reads_edge_weights_only_from_stored_visual_graph(
    shared_workspace, labels_path, modality, affects_result
):
    name = f"modified-{modality}"
    ref = shared_workspace.ingest(make_features()[modality], name).ref
    shared_workspace.cypher(
        """MATCH (v:GraphVersion {ref: $ref}) MATCH (m:Meaning {version: v.id})-[e:NEAR]->()
        WHERE m.word <> 'w00' SET e.weight = 0.1""",
        ref=ref,
        write=True,
    )
    modalities = {"text": "input/text", "visual": "input/visual", modality: ref}
    shared_workspace.train(SMALL_GCN, name, modalities=modalities, labels=labels_path)
    assert shared_workspace.vectors(name).equals(shared_workspace.vectors("gcn")) != affects_result


def test_evaluate_categories_excludes_words_labelled_in_any_ancestor(shared_workspace, tmp_path):
    half_labels_path = write_labels(tmp_path / "half.csv", WORDS[::2])
    shared_workspace.train(
        SMALL_GCN, "half", modalities=MODALITIES, labels=half_labels_path, keep="final"
    )
    shared_workspace.edge_link("w01", "w02", at="half", tag="half-edit")
    shared_workspace.train(Concat(), "descendant", modalities="text=half-edit,visual")
    shared_workspace.delete("half", "half-edit", force=True)
    categories_path = write_labels(tmp_path / "upper.csv", [word.upper() for word in WORDS])
    scores = shared_workspace.evaluate(
        "input/text", "descendant", categories=categories_path, resamples=0
    )
    word_counts = scores[["used", "total", "labelled"]].drop_duplicates()
    assert word_counts.to_numpy().tolist() == [[30, 60, 30]]
    with pytest.raises(InputError, match="labels of 30"):
        shared_workspace.evaluate("descendant", categories=half_labels_path)


def test_train_gcn_ignores_held_out_labels(shared_workspace, tmp_path):
    query = "MATCH (r:TrainingRun {name: 'gcn'}) RETURN r.labelled AS words"
    [training_words] = shared_workspace.cypher(query)["words"]
    held_out_words = set(WORDS) - set(training_words)
    assert {WORDS.index(word) // CLUSTER_SIZE for word in held_out_words} == set(range(5))
    labels_path = write_labels(tmp_path / "training.csv", training_words)
    shared_workspace.train(
        SMALL_GCN, "no-held-out", modalities=MODALITIES, labels=labels_path, keep="final"
    )
    assert shared_workspace.vectors("no-held-out").equals(shared_workspace.vectors("gcn"))
    labels_path = write_labels(tmp_path / "fewer.csv", training_words[1:])
    with pytest.raises(ConflictError, match="other inputs or settings"):
        shared_workspace.train(SMALL_GCN, "gcn", modalities=MODALITIES, labels=labels_path)


@pytest.mark.parametrize(
    ("method", "labelled_words", "arguments", "message"),
    [
        (GCN(), None, {}, "--labels"),
        (GCN(), WORDS[:CLUSTER_SIZE], {}, "needs 2 categories"),
        (GCN(edges="norms"), WORDS, {}, "--edges"),
        (HMSGE(), WORDS, {}, r"--labels\) does not apply"),
        (SVD(), None, {"add_words": "all"}, r"--add-words\) does not apply"),
    ],
)
def test_train_with_invalid_argument_stores_nothing(
    shared_workspace, neo4j_server, tmp_path, method, labelled_words, arguments, message
):
    labels = labelled_words and write_labels(tmp_path / "labels.csv", labelled_words)
    node_count = neo4j_server.count_matches()
    with pytest.raises(InputError, match=message):
        shared_workspace.train(
            method, "rejected", modalities=MODALITIES, labels=labels, **arguments
        )
    assert neo4j_server.count_matches() == node_count
