"""The CPU kernels of the objective, against its torch code in float64."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from wordstrata.embedding import parallel
from wordstrata.embedding.adjacency import SymmetricAdjacency
from wordstrata.embedding.hmsge.objective import Objective, SimilarityGraph
from wordstrata.embedding.linalg import normalize_rows

pytestmark = pytest.mark.simd


def evaluate_objective(dtype, seed, word_count, block_count, dimensions, temperature, edge_term):
    rng = np.random.default_rng(seed)

    def sample_matrix(column_count):
        matrix = torch.from_numpy(rng.standard_normal((word_count, column_count)))
        return normalize_rows(matrix).to(dtype)

    labels, targets = torch.from_numpy(rng.integers(word_count, size=(2, word_count, 4)))
    graphs = (
        SimilarityGraph(sample_matrix(dimensions + 9), 0.02),
        SimilarityGraph(sample_matrix(5), 0.7, labels[:, 0] % 3, 0.6),
    )
    terms = list(zip(sample_matrix(2).softmax(1).T, graphs, strict=True))
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(parallel, "MIN_KERNEL_ROWS", 0)
        adjacency = SymmetricAdjacency.from_edges(targets, sample_matrix(4).softmax(1))
        objective = Objective(terms, temperature, adjacency, edge_term)
        objective.assign_blocks(torch.from_numpy(rng.permutation(word_count)), block_count)
        vectors = sample_matrix(dimensions)
        return objective.compute_gradient(vectors).double(), float(objective.compute_loss(vectors))


@given(
    st.integers(0, 1_000),
    st.integers(10, 200),
    st.integers(1, 5),
    st.integers(2, 70),
    st.sampled_from([0.01, 0.7]),
    st.sampled_from([0.0, 0.07]),
)
def test_objective_with_kernels_matches_float64(seed, word_count, blocks, size, tau, edge_term):
    arguments = seed, word_count, blocks, size, tau, edge_term
    gradient, loss = evaluate_objective(torch.float32, *arguments)
    expected_gradient, expected_loss = evaluate_objective(torch.float64, *arguments)
    torch.testing.assert_close(gradient, expected_gradient, rtol=0, atol=3e-5 / tau)
    assert loss == pytest.approx(expected_loss, rel=1e-5, abs=1e-4 / tau)


def test_objective_with_one_or_three_threads_gives_identical_gradient(run_with_threads):
    def compute_gradient():
        return evaluate_objective(torch.float32, 0, 500, 7, 20, 0.7, 0.07)[0]

    assert torch.equal(run_with_threads(1, compute_gradient), run_with_threads(3, compute_gradient))
