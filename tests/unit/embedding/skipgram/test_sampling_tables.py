"""The Huffman, alias and subsampling tables."""

import heapq

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wordstrata.embedding.skipgram.sampling_tables import (
    build_alias_tables,
    build_huffman_paths,
    compute_keep_probabilities,
)

DESCENDING_COUNTS = st.lists(st.integers(1, 10**9), min_size=2, max_size=50).map(
    lambda counts: np.array(sorted(counts, reverse=True))
)


@given(DESCENDING_COUNTS)
def test_build_huffman_paths_returns_optimal_unique_codes(counts):
    path_offsets, paths = build_huffman_paths(counts)
    heap, optimal_cost = sorted(counts.tolist()), 0
    while len(heap) > 1:
        merged_weight = heapq.heappop(heap) + heapq.heappop(heap)
        optimal_cost += merged_weight
        heapq.heappush(heap, merged_weight)
    assert counts @ np.diff(path_offsets) == optimal_cost
    assert sorted(set(paths)) == list(range(2 * len(counts) - 2))
    assert len(set(paths[path_offsets[:-1]])) == len(counts)


@given(DESCENDING_COUNTS)
def test_build_alias_tables_samples_in_proportion_to_weights(counts):
    weights = counts**0.75
    accept_probabilities, aliases = build_alias_tables(weights)
    accept_probabilities = accept_probabilities.clip(0, 1)
    alias_probabilities = np.bincount(aliases, 1 - accept_probabilities, len(counts))
    distribution = (accept_probabilities + alias_probabilities) / len(counts)
    np.testing.assert_allclose(distribution, weights / weights.sum(), atol=1e-6)


def test_compute_keep_probabilities_follows_word2vec_formula():
    counts = np.array([80, 19, 1])
    expected = [0.1 + 0.01, (0.8 / 19) ** 0.5 + 0.8 / 19, 1]
    np.testing.assert_allclose(compute_keep_probabilities(counts, 0.008), expected, rtol=1e-6)
    assert compute_keep_probabilities(counts, 0).tolist() == [1, 1, 1]
