"""The exact search by matrix multiplication, on arrays and on tensors."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.samples import compute_cosines
from wordstrata.core.arrays import normalize_rows
from wordstrata.embedding.neighbours import brute_force
from wordstrata.embedding.neighbours.search import find_all_neighbours, find_nearest

SEEDS = st.integers(0, 1_000)
CONVERTERS = st.sampled_from([np.asarray, torch.from_numpy])


@given(SEEDS, st.integers(2, 300), st.integers(1, 40), CONVERTERS)
def test_find_all_neighbours_in_several_batches_is_exact(seed, row_count, k, convert):
    vectors = normalize_rows(np.random.default_rng(seed).standard_normal((row_count, 6)))
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(brute_force, "MAX_BATCH_FLOATS", 1)
        cosines, indices, _ = find_all_neighbours(convert(vectors), k)
    all_cosines = compute_cosines(vectors)
    expected_indices = np.argsort(-all_cosines)[:, : min(k, row_count - 1)]
    assert indices.tolist() == expected_indices.tolist()
    np.testing.assert_allclose(cosines, np.take_along_axis(all_cosines, expected_indices, 1))


@given(SEEDS, st.integers(2, 150), st.integers(1, 20), CONVERTERS)
def test_find_all_neighbours_with_ties_prefers_lowest_indices(seed, row_count, k, convert):
    vectors = np.eye(3, dtype=np.float32)[np.random.default_rng(seed).integers(3, size=row_count)]
    expected = np.argsort(-compute_cosines(vectors), kind="stable")[:, : min(k, row_count - 1)]
    _, indices, _ = find_all_neighbours(convert(vectors), k)
    assert indices.tolist() == expected.tolist()


@given(SEEDS, st.integers(8, 300), st.integers(3, 400), CONVERTERS)
def test_find_all_neighbours_orders_duplicates_by_index(seed, row_count, dimensions, convert):
    distinct = normalize_rows(np.random.default_rng(seed).standard_normal((2, dimensions), "f"))
    _, indices, _ = find_all_neighbours(convert(distinct[np.arange(row_count) % 2]), 3)
    assert indices[6:].tolist() == (np.arange(6, row_count)[:, None] % 2 + [0, 2, 4]).tolist()


def test_find_nearest_without_queries_returns_empty_tensors():
    cosines, indices = find_nearest(torch.eye(3)[:0], torch.eye(3), 2)
    assert cosines.shape == indices.shape == (0, 2)
