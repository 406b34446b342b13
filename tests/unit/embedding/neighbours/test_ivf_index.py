"""The approximate search with an inverted-file index."""

import numpy as np
import pytest
import torch

from support.clustered_vectors import make_clustered_unit_vectors
from wordstrata.embedding import parallel
from wordstrata.embedding.linalg import normalize_rows
from wordstrata.embedding.neighbours import ivf_index, search
from wordstrata.embedding.neighbours.search import find_all_neighbours


@pytest.fixture(autouse=True)
def low_exact_search_limit(monkeypatch):
    monkeypatch.setattr(search, "MAX_EXACT_SEARCH_ROWS", 100)
    monkeypatch.setattr(parallel, "MIN_KERNEL_ROWS", 100)


def test_search_ivf_index_is_deterministic_and_reports_its_recall():
    vectors = make_clustered_unit_vectors(5_000)
    cosines, indices, reported_recall = find_all_neighbours(vectors, 10)
    _, exact_indices, _ = find_all_neighbours(vectors, 10, exact=True)
    true_recall = float((indices[:, :, None] == exact_indices[:, None]).any(2).double().mean())
    assert ivf_index.MIN_RECALL <= true_recall < 1
    assert reported_recall == pytest.approx(true_recall, abs=0.004)
    torch.testing.assert_close(cosines, (vectors[:, None] * vectors[indices]).sum(2))
    assert torch.equal(find_all_neighbours(vectors, 10)[1], indices)
    _, rank_indices, rank_recall = ivf_index.search_ivf_index(vectors.numpy(), 10, slice(90, 120))
    assert (rank_indices.tolist(), rank_recall) == (indices[90:120].tolist(), reported_recall)


def test_find_all_neighbours_without_cluster_structure_falls_back_to_exact_search():
    vectors = np.random.default_rng(0).standard_normal((3_000, 64), np.float32)
    _, _, recall = find_all_neighbours(normalize_rows(torch.from_numpy(vectors)), 10)
    assert recall is None


def test_search_ivf_index_with_small_cell_fills_every_list():
    vectors = torch.eye(51)[torch.arange(2_501) // 50]  # The last row has no duplicate.
    cosines, indices, recall = find_all_neighbours(vectors, 10)
    assert recall == 1
    assert cosines.isfinite().all()
    assert all(len({row, *neighbours}) == 11 for row, neighbours in enumerate(indices.tolist()))
