"""Random-walk smoothing, against a dense matrix power."""

import numpy as np
import torch

from support.in_memory import build_inputs, remove_rows
from support.reference_fusion import standardise_rows
from support.synthetic import make_clustered_features
from wordstrata.embedding.hmsge.smoothing import smooth_vectors


def test_smooth_vectors_with_missing_words_matches_a_dense_walk_of_seven_hops():
    inputs = remove_rows(build_inputs(make_clustered_features(48, 8)), "visual", np.arange(5))
    modalities = list(inputs.values())
    selection_weights = np.array([modality.present for modality in modalities]) * [[1.0], [1.5]]
    transition_matrix, graphs = np.zeros((48, 48)), []
    for modality, weights in zip(modalities, selection_weights, strict=True):
        adjacency = np.zeros((48, 48))
        np.put_along_axis(adjacency, modality.edges.targets, modality.present[:, None], 1)
        adjacency += adjacency.T
        probabilities = (weights / selection_weights.sum(0))[:, None]
        transition_matrix += probabilities * adjacency / adjacency.sum(1, keepdims=True).clip(1)
        graphs.append((torch.from_numpy(modality.edges.targets), torch.from_numpy(weights).float()))

    vectors = standardise_rows(inputs["text"].vectors)
    diffused = np.linalg.matrix_power(transition_matrix, 7) @ vectors
    smoothed = smooth_vectors(torch.from_numpy(vectors), graphs, 0.4)
    np.testing.assert_allclose(
        smoothed, standardise_rows(0.6 * vectors + 0.4 * diffused), atol=1e-5
    )
