"""Linear-algebra shortcuts, against the full similarity matrix."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.samples import compute_cosines
from wordstrata.embedding.linalg import (
    compute_cosine_std,
    compute_gram,
    normalize_rows,
    reduce_columns_by_qr,
)


def make_unit_vectors(seed, row_count, dimensions):
    vectors = np.random.default_rng(seed).standard_normal((row_count, dimensions))
    return normalize_rows(torch.from_numpy(vectors))


UNIT_VECTORS = st.builds(
    make_unit_vectors, st.integers(0, 1_000), st.integers(3, 40), st.integers(2, 60)
)


@given(UNIT_VECTORS)
def test_compute_cosine_std_matches_off_diagonal_cosines(vectors):
    cosines = compute_cosines(vectors.numpy())[~np.eye(len(vectors), dtype=bool)]
    std = compute_cosine_std(vectors, vectors.T @ vectors)
    assert std == pytest.approx(cosines.std(), abs=1e-7)


@given(st.builds(make_unit_vectors, st.integers(0, 1_000), st.just(9), st.integers(1, 300)))
def test_compute_gram_matches_matrix_product(vectors):
    torch.testing.assert_close(compute_gram(vectors), vectors.T @ vectors)


@given(UNIT_VECTORS)
def test_reduce_columns_by_qr_preserves_inner_products(vectors):
    reduced_vectors = reduce_columns_by_qr(vectors)
    torch.testing.assert_close(reduced_vectors @ reduced_vectors.T, vectors @ vectors.T)
