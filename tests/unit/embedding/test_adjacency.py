"""Sparse products and edge cosines, in torch and in the CPU kernels, against dense matrices."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from wordstrata.embedding import parallel
from wordstrata.embedding.adjacency import SymmetricAdjacency, compute_edge_cosines

pytestmark = pytest.mark.simd


@pytest.mark.parametrize("min_kernel_rows", [0, 1_000], ids=["kernel", "torch"])
@given(st.integers(0, 1_000), st.integers(1, 60), st.integers(1, 12), st.integers(1, 300))
def test_adjacency_with_repeated_and_zero_edges_matches_dense_matrix(
    min_kernel_rows, seed, row_count, k, dimensions
):
    rng = np.random.default_rng(seed)
    targets = rng.integers(row_count, size=(row_count, k))
    weights = rng.random(targets.shape, np.float32) * (rng.random(targets.shape) < 0.6)
    vectors = rng.standard_normal((row_count, dimensions), np.float32) / dimensions**0.5
    matrix = np.zeros((row_count, row_count))
    np.add.at(matrix, (np.arange(row_count)[:, None], targets), weights)
    matrix += 3 * matrix.T
    transitions = matrix / matrix.sum(1, keepdims=True).clip(1e-12)

    tensor, edges = torch.from_numpy(vectors), torch.from_numpy(targets)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(parallel, "MIN_KERNEL_ROWS", min_kernel_rows)
        adjacency = SymmetricAdjacency.from_edges(edges, torch.from_numpy(weights), 3)
        cosines = compute_edge_cosines(tensor, edges, edges[:, 0])
    np.testing.assert_allclose(adjacency.multiply_vectors(tensor), matrix @ vectors, atol=1e-4)
    expected_walk = np.linalg.matrix_power(transitions, 3) @ vectors
    np.testing.assert_allclose(adjacency.diffuse_vectors(tensor, 3), expected_walk, atol=1e-5)
    expected_cosines = np.take_along_axis(vectors @ vectors.T, targets, 1)
    np.testing.assert_allclose(cosines, expected_cosines, atol=1e-5)
