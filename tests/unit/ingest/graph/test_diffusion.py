"""The vectors of a graph."""

import hashlib

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.graphs import index_weights, read_graph
from wordstrata.ingest.graph.diffusion import HOP_COUNT


def index_vectors(source):
    modality = read_graph(source)
    return dict(zip(modality.words, modality.vectors, strict=True))


@given(st.integers(0, 1000))
def test_embed_graph_equals_dense_definition(seed):
    rng = np.random.default_rng(seed)
    words = [f"w{index}" for index in range(9)]
    matrix = rng.random((9, 9)) * (rng.random((9, 9)) < 0.15) * (1 - np.eye(9))
    matrix[0, 1] = 1
    modality = read_graph((words, matrix))

    bits = [f"{int(hashlib.sha256(word.encode()).hexdigest(), 16):0256b}" for word in words]
    codes = np.array([[1 if bit == "1" else -1 for bit in row] for row in bits]) / 16
    expected = codes.copy()
    symmetric = matrix + matrix.T
    transitions = symmetric / symmetric.sum(1, keepdims=True).clip(1e-30)
    for hop in range(1, HOP_COUNT + 1):
        term = np.linalg.matrix_power(transitions, hop) @ codes
        expected += term / np.linalg.norm(term, axis=1, keepdims=True).clip(1e-30)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(modality.vectors, expected, atol=1e-6)
    edges = modality.given_edges
    cosines = (expected @ expected.T)[edges.sources, edges.targets]
    np.testing.assert_allclose(edges.cosines, cosines, atol=1e-5)


def test_embed_graph_separates_more_components_than_dimensions():
    modality = read_graph([(f"{index}a", f"{index}b") for index in range(400)])
    cosines = modality.vectors @ modality.vectors.T - np.eye(800)
    nearest_words = [modality.words[index] for index in cosines.argmax(1)]
    assert [word[:-1] for word in nearest_words] == [word[:-1] for word in modality.words]


def test_embed_graph_of_tree_orders_words_by_kinship():
    vectors = index_vectors(nx.balanced_tree(3, 4))
    sibling, cousin, distant_word = (vectors["40"] @ vectors[word] for word in ("41", "43", "120"))
    assert min(sibling, vectors["40"] @ vectors["13"]) > cousin > distant_word


def test_embed_graph_changes_only_vectors_near_a_new_edge():
    before, after = index_vectors(nx.path_graph(20)), index_vectors(nx.path_graph(21))
    changed_words = {word for word in before if (before[word] != after[word]).any()}
    assert changed_words == {str(19 - distance) for distance in range(HOP_COUNT)}


def test_embed_graph_with_extreme_weights_gives_unit_vectors_and_exact_weights():
    weights = {("a", "b"): 1.7e308, ("b", "a"): 1.7e308, ("b", "c"): 5e-324, ("d", "e"): 1e-300}
    modality = read_graph(weights)
    assert index_weights(modality) == weights
    np.testing.assert_allclose(np.linalg.norm(modality.vectors, axis=1), 1, 1e-6)


def test_compute_hash_of_graph_depends_on_direction_and_scale():
    modalities = [read_graph([row]) for row in (("a", "b", 1), ("b", "a", 1), ("a", "b", 2))]
    assert len({modality.vectors.tobytes() for modality in modalities}) == 1
    assert len({modality.compute_hash() for modality in modalities}) == 3
