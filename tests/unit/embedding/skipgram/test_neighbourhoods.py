"""The neighbour search and the sums that skip-gram uses between epochs."""

import numpy as np
import pytest

from wordstrata.core.arrays import normalize_rows
from wordstrata.embedding.skipgram.neighbourhoods import find_nearest_candidates, sum_neighbours


@pytest.mark.parametrize("query_count", [5, 25, 30, 40])
def test_find_nearest_candidates_equals_sorted_cosines(query_count):
    rng = np.random.default_rng(0)
    vectors = normalize_rows(rng.standard_normal((42, 6), np.float32))
    queries, candidates = 2 + rng.permutation(query_count), np.arange(2, 32)
    all_cosines = vectors @ vectors.T
    np.fill_diagonal(all_cosines, -2)
    expected = candidates[(-all_cosines[queries][:, candidates]).argsort()[:, :4]]
    cosines, indices = find_nearest_candidates(vectors, queries, candidates, 4, "cpu")
    assert indices.tolist() == expected.tolist()
    np.testing.assert_allclose(cosines, all_cosines[queries[:, None], expected], atol=1e-6)


@pytest.mark.parametrize("dimensions", [2, 7, 24, 300])
def test_sum_neighbours_equals_einsum(dimensions):
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((9, dimensions), np.float32)
    indices, weights = rng.integers(9, size=(5, 3)), rng.random((5, 3), np.float32)
    expected = np.einsum("qk,qkd->qd", weights, vectors[indices])
    np.testing.assert_allclose(sum_neighbours(vectors, indices, weights), expected, atol=1e-5)
