"""Versions whose edges come from an approximate search, in the store and in a diff."""

from dataclasses import replace

import numpy as np
import pytest

from support.clustered_vectors import make_clustered_unit_vectors
from support.samples import WORDS, compute_cosines
from support.synthetic import make_clustered_features
from wordstrata import HMSGE
from wordstrata.embedding import graph_builder, parallel
from wordstrata.embedding.graph_builder import build_edges
from wordstrata.embedding.neighbours import search

OMITTED_RANK = 3


def build_edges_with_omission(vectors, k, *_arguments, **_keywords):
    """Simulate an index that misses each word's neighbour at `OMITTED_RANK`."""
    if not k:
        return build_edges(vectors, k)
    edges = build_edges(vectors, k + 1)
    arrays = {
        name: np.delete(getattr(edges, name), OMITTED_RANK, axis=1)
        for name in ("targets", "cosines", "weights")
    }
    return replace(edges, **arrays, recall=0.9)


@pytest.mark.slow
def test_recall_is_stored_and_restored_and_absent_after_training_on_edits(
    workspace, neo4j_server, tmp_path, monkeypatch
):
    vectors = make_clustered_unit_vectors(1_200).numpy()
    workspace.ingest(([f"w{index}" for index in range(len(vectors))], vectors), "text")
    monkeypatch.setattr(search, "MAX_EXACT_SEARCH_ROWS", 100)
    monkeypatch.setattr(parallel, "MIN_KERNEL_ROWS", 100)
    workspace.train(HMSGE(dimensions=12, neighbours=3, iterations=1), "base", keep="final")
    workspace.edge_link("w1", "w2", at="base", tag="fixed")
    assert not workspace.train(HMSGE(), "continued", from_="fixed", keep="final").unmet
    recalls = workspace.log().set_index("run")["recall"]
    assert recalls[["input", "continued"]].isna().all()
    assert (recalls[["base", "fixed"]] >= 0.99).all()

    workspace.backup(tmp_path / "backup.zip")
    neo4j_server.delete_all()
    workspace.close()
    workspace.restore(tmp_path / "backup.zip")
    assert workspace.log().set_index("run")["recall"].equals(recalls)


def test_diff_with_neighbour_missed_by_index_reports_no_change(workspace, monkeypatch):
    vectors = make_clustered_features(len(WORDS), 20)["text"]
    workspace.ingest((WORDS, vectors), "text")
    monkeypatch.setattr(graph_builder, "build_edges", build_edges_with_omission)
    workspace.ingest((WORDS, 2 * vectors), "text", replace=True)
    omitted_word = WORDS[np.argsort(-compute_cosines(vectors)[1])[OMITTED_RANK]]
    assert omitted_word not in workspace.neighbours("w01", "input/text")["word"].tolist()

    for refs in (("input/text@0", "input/text@1"), ("input/text@1", "input/text@0")):
        for diff in (workspace.diff(*refs), workspace.diff(*refs, word="w01")):
            assert (diff.edges_added, diff.edges_removed, diff.overlap) == (0, 0, 1)
            assert not diff.words[["gained", "lost", "reranked"]].map(len).any(axis=None)
    history = workspace.history("w01", "input/text")
    assert history[["gained", "lost"]].to_numpy().tolist() == [[[], []]] * 2
