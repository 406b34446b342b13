"""The neighbour search and the comparison of neighbourhoods that a diff uses."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from support.samples import compute_cosines
from wordstrata.evaluation import neighbour_change
from wordstrata.evaluation.neighbour_change import (
    Neighbourhoods,
    compare_neighbourhoods,
    find_column_positions,
)


@given(word_count=st.integers(2, 600), k=st.integers(1, 12), seed=st.integers(0, 9))
def test_from_vectors_without_stored_neighbours_finds_exact_neighbours(word_count, k, seed):
    vectors = np.random.default_rng(seed).standard_normal((word_count, 5), np.float32)
    k = min(k, word_count - 1)
    stored_neighbours = np.empty((word_count, 0), int)
    result = Neighbourhoods.from_vectors(vectors, stored_neighbours, np.arange(word_count), k)
    cosines = compute_cosines(vectors)
    np.testing.assert_allclose(
        np.take_along_axis(cosines, result.neighbour_indices, 1),
        -np.sort(-cosines)[:, :k],
        atol=1e-6,
    )


@pytest.mark.parametrize("column_count", [0, 3, 300])
def test_find_column_positions_matches_list_index(column_count):
    rng = np.random.default_rng(0)
    reference = np.array([rng.permutation(column_count + 2)[:column_count] for _ in range(5)])
    values = rng.integers(column_count + 2, size=(5, 200))
    expected = [
        [row.index(value) if value in row else -1 for value in row_values]
        for row_values, row in zip(values.tolist(), reference.tolist(), strict=True)
    ]
    assert find_column_positions(values, reference).tolist() == expected


@pytest.mark.parametrize("recalls", [(None, None), (0.9, None), (None, 0.9), (0.9, 0.9)])
def test_compare_neighbourhoods_in_several_batches_matches_definition(recalls, monkeypatch):
    monkeypatch.setattr(neighbour_change, "_COMPARISON_BATCH_SIZE", 4)
    rng, word_count, k = np.random.default_rng(0), 11, 4
    vectors = rng.standard_normal((2, word_count, 5), np.float32)
    queries = np.arange(word_count)
    offsets = rng.permuted(np.tile(queries[1:], (2, word_count, 1)), axis=2)[:, :, :k]
    stored = (queries[:, None] + offsets) % word_count
    pair = [Neighbourhoods.from_vectors(vectors[side], stored[side], queries, k) for side in (0, 1)]
    comparison, cosines = compare_neighbourhoods(pair, recalls), list(map(compute_cosines, vectors))
    for word in queries:
        expected = stored[:, word].tolist()
        for side in (0, 1):
            if recalls[side]:
                candidates = {*expected[0], *expected[1]}
                ranking = sorted(candidates, key=cosines[side][word].__getitem__, reverse=True)
                expected[side] = ranking[:k]
        assert comparison.before.neighbour_indices[word].tolist() == expected[0]
        assert comparison.after.neighbour_indices[word].tolist() == expected[1]
        union = [*{*expected[0], *expected[1]}]
        before, after = (softmax(matrix[word, union] / 0.1) for matrix in cosines)
        assert comparison.changes[word] == pytest.approx(abs(before - after).sum() / 2, abs=1e-5)
    assert np.array_equal([side.neighbour_indices for side in pair], stored)
