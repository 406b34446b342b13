"""Two-scale smoothing, against dense matrices."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import normalize

from support.in_memory import build_inputs, remove_rows
from support.reference_fusion import concatenate_modalities, standardise_rows
from support.synthetic import make_clustered_features
from wordstrata.embedding.hmsge.multiscale import (
    InputEdges,
    select_nearest_edges,
    smooth_at_two_scales,
)

WORD_COUNT = 48


@given(st.integers(0, 1_000), st.integers(1, 30))
def test_select_nearest_edges_keeps_the_ten_best_distinct_candidates(seed, candidate_count):
    rng = np.random.default_rng(seed)
    targets = rng.integers(20, size=(20, candidate_count))
    cosines = np.take_along_axis(rng.random((20, 20)), targets, 1)
    cosines[rng.random(cosines.shape) < 0.3] = -np.inf
    nearest = select_nearest_edges(torch.from_numpy(targets), torch.from_numpy(cosines))
    matrix = np.zeros((20, 20))
    for row in range(20):
        candidates = sorted(set(zip(cosines[row], targets[row], strict=True)), reverse=True)
        expected = [target for cosine, target in candidates if cosine > -np.inf][:10]
        matrix[row, expected] = 1
    np.testing.assert_array_equal(nearest.multiply_vectors(torch.eye(20)), matrix + matrix.T)


def test_smooth_at_two_scales_with_missing_words_matches_dense_matrices():
    features = make_clustered_features(WORD_COUNT, 8)
    modalities = list(remove_rows(build_inputs(features), "visual", np.arange(5)).values())
    vectors = standardise_rows(concatenate_modalities(features.values()))
    modality_weights = np.array([1.0, 1.5])
    adjacencies = np.zeros((2, WORD_COUNT, WORD_COUNT))
    for adjacency, modality in zip(adjacencies, modalities, strict=True):
        np.put_along_axis(adjacency, modality.edges.targets, modality.present[:, None], 1)

    def diffuse_vectors(weights, hop_count, incoming_factor=1, exponent=0):
        transitions = normalize(weights + incoming_factor * weights.T, "l1")
        scales = np.repeat(modality_weights**exponent, 8)
        means = np.linalg.matrix_power(transitions, hop_count) @ vectors
        return means * scales / np.sqrt(np.mean(scales**2))

    coherences = [
        np.square(diffuse_vectors(adjacency, 2)).sum(1)[modality.present].mean()
        for adjacency, modality in zip(adjacencies, modalities, strict=True)
    ]
    mutual_factors = np.where(adjacencies.any(0).T, 10, 1)
    walk_weights = np.tensordot((modality_weights * coherences) ** 2, adjacencies, 1)
    neighbourhood = (
        0.27 * diffuse_vectors(adjacencies[0], 1, exponent=-1.25)
        + 0.19 * diffuse_vectors(normalize(adjacencies.sum(0) * mutual_factors, "l1"), 1)
        + 0.54 * diffuse_vectors(normalize(walk_weights / mutual_factors, "l1"), 8, 3, -4)
    )

    inputs = [
        InputEdges(torch.from_numpy(item.edges.targets), torch.from_numpy(item.present), weight)
        for item, weight in zip(modalities, modality_weights.tolist(), strict=True)
    ]
    nearest = select_nearest_edges(inputs[0].targets, torch.from_numpy(modalities[0].edges.cosines))
    smoothed = smooth_at_two_scales(torch.from_numpy(vectors), inputs, nearest, 0.7)
    expected = standardise_rows(0.3 * vectors + 0.7 * neighbourhood)
    np.testing.assert_allclose(smoothed, expected, atol=1e-5)
