"""The training edges of a modality with given edges."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.graphs import read_graph
from wordstrata.core.arrays import find_row_indices
from wordstrata.embedding.given_graph import align_given_graph


def align_words(modality, words, *, isolated_words=()):
    """Return the aligned modality, and its weights as a dense matrix."""
    row_indices = find_row_indices(modality.words, words)
    aligned = align_given_graph(
        modality.vectors[row_indices[row_indices >= 0]],
        row_indices,
        modality.given_edges,
        (row_indices >= 0) & ~np.isin(words, isolated_words),
        "cpu",
    )
    weights = np.zeros((len(words), len(words)))
    rows = np.arange(len(words))[:, None]
    np.add.at(weights, (rows, aligned.edges.targets), aligned.edges.weights)
    return aligned, weights


@given(st.integers(0, 1000), st.integers(3, 25))
def test_align_given_graph_keeps_ten_heaviest_edges_of_any_rows(seed, word_count):
    rng = np.random.default_rng(seed)
    matrix = rng.random((25, 25)) * (1 - np.eye(25))
    modality = read_graph(([f"w{index:02}" for index in range(25)], matrix))
    rows = rng.permutation(25)[:word_count]
    aligned, weights = align_words(modality, [modality.words[row] for row in rows])

    expected = (matrix + matrix.T)[rows][:, rows]
    expected[expected < np.sort(expected)[:, -min(10, word_count), None]] = 0
    np.testing.assert_allclose(weights, expected / expected.sum(1, keepdims=True), atol=1e-6)
    cosines = np.take_along_axis(aligned.vectors @ aligned.vectors.T, aligned.edges.targets, 1)
    np.testing.assert_allclose(aligned.edges.cosines, cosines, atol=1e-5)


def test_align_given_graph_gives_each_sense_the_edges_of_its_row():
    _, weights = align_words(
        read_graph([("bat", "cave", 1), ("cave", "owl", 2)]), ["bat", "bat", "cave", "owl"]
    )
    np.testing.assert_allclose(
        weights[[0, 1, 2]], [[0, 0, 1, 0]] * 2 + [[0.25, 0.25, 0, 0.5]], 1e-6
    )


def test_align_given_graph_joins_words_that_only_omitted_words_connect():
    modality = read_graph({"owl": ["bird"], "hawk": ["bird"], "cat": ["pet"], "moon": []})
    words = ["cat", "hawk", "moon", "owl", "unknown"]
    aligned, weights = align_words(modality, words, isolated_words=["moon"])
    assert aligned.present.tolist() == [True, True, False, True, False]
    assert np.argwhere(weights).tolist() == [[0, 0], [1, 3], [3, 1]]

    aligned, weights = align_words(modality, words[:4])
    assert aligned.present.all()
    np.testing.assert_allclose(weights[2], [0, 0, 1, 0], 1e-6)
