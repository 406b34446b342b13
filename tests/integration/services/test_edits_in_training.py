"""Training satisfies the edits that it inherits, and changes little else."""

import pandas as pd
import pytest

from support.samples import find_nearest_words
from support.synthetic import make_clustered_features
from support.training import satisfies_edits
from wordstrata import HMSGE

WORDS = [f"w{index:03}" for index in range(300)]


@pytest.fixture(scope="module")
def shared_workspace(module_workspace):
    """A workspace with the run `base`, to which each test adds runs under its own names."""
    for modality, vectors in make_clustered_features(len(WORDS), 40).items():
        module_workspace.ingest(dict(zip(WORDS, vectors, strict=True)), modality)
    module_workspace.train(HMSGE(), "base", keep="final")
    return module_workspace


@pytest.mark.parametrize("graph", ["joint", pytest.param("visual", marks=pytest.mark.slow)])
def test_train_from_edits_satisfies_them_and_preserves_other_words(shared_workspace, graph):
    workspace, base_ref = shared_workspace, f"base/{graph}"
    linked, edited, steered, control, descendant = (
        f"{graph}-{name}" for name in ("linked", "edited", "steered", "control", "descendant")
    )
    base_neighbours = find_nearest_words(workspace.vectors(base_ref))
    links = [(WORDS[index], WORDS[index + 150]) for index in (0, 20, 40)]
    cuts = [(word, base_neighbours[word][0]) for word in WORDS[60:120:20]]
    workspace.edge_link(at=base_ref, tag=linked, pairs=links)
    assert workspace.edge_cut(at=linked, tag=edited, pairs=pd.DataFrame(cuts)).edits == 6
    assert workspace.diff(base_ref, edited).overlap == 1

    method = HMSGE(joint_iterations=2)
    run = workspace.train(method, steered, from_=edited)
    workspace.train(method, control, from_=base_ref, keep="final")
    descendant_run = workspace.train(HMSGE(), descendant, from_=steered)
    assert (run.edits, run.unmet, run.start) == (6, [], f"{edited}/{graph}@0")
    for ref in (*run.versions, *descendant_run.versions):
        neighbours = find_nearest_words(workspace.vectors(ref))
        assert satisfies_edits(neighbours, links, cuts) == ("/text" not in ref)
    other_words = set(WORDS) - {word for pair in links + cuts for word in pair}
    for graph_name in {graph, "joint"}:
        refs = f"{control}/{graph_name}", f"{steered}/{graph_name}"
        assert workspace.diff(*refs, words=other_words).overlap >= 0.9
