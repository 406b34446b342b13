"""The SIMD kernel of the top-k search, against NumPy references."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordstrata.core.arrays import normalize_rows
from wordstrata.embedding.neighbours import top_k
from wordstrata.embedding.neighbours.cpu_search import search_candidates, search_rows

pytestmark = pytest.mark.simd

SEEDS = st.integers(0, 1_000)


def make_dyadic_vectors(rng, row_count, dimensions):
    """Return rows whose inner products are exact in any order of summation, and often equal."""
    return rng.integers(-1, 2, (row_count, dimensions)).astype(np.float32) / 32


@given(SEEDS, st.integers(2, 400), st.integers(1, 300), st.integers(1, 30), st.integers(1, 3))
def test_search_rows_is_exact_and_prefers_lowest_indices(seed, row_count, dimensions, k, threads):
    vectors = make_dyadic_vectors(np.random.default_rng(seed), row_count, dimensions)
    products = np.where(np.eye(row_count, dtype=bool), -np.inf, vectors @ vectors.T)
    k = min(k, row_count - 1)
    expected_indices = np.argsort(-products, kind="stable")[:, :k]
    for rows in (slice(0, row_count), slice(row_count // 2, row_count)):
        with pytest.MonkeyPatch.context() as monkeypatch:
            monkeypatch.setattr(top_k, "get_thread_count", lambda: threads)
            cosines, indices, recall = search_rows(vectors, k, rows, exact=True)
        np.testing.assert_array_equal(indices, expected_indices[rows])
        np.testing.assert_array_equal(cosines, np.take_along_axis(products[rows], indices, 1))
        assert recall is None


@given(SEEDS, st.integers(1, 100), st.integers(5, 200))
def test_search_candidates_is_exact_and_prefers_lowest_indices(seed, query_count, candidate_count):
    vectors = make_dyadic_vectors(np.random.default_rng(seed), query_count + candidate_count, 20)
    queries, candidates = np.split(vectors, [query_count])
    expected = np.argsort(-queries @ candidates.T, kind="stable")[:, :5]
    np.testing.assert_array_equal(search_candidates(queries, candidates, 5)[1], expected)


DISTRIBUTIONS = {
    "normal": lambda noise: noise,
    "uncentred": lambda noise: 1 + 0.05 * noise,
    "sparse": lambda noise: np.abs(noise) * (noise > 1.5),
    "heavy tails": lambda noise: noise**5,
    "two dominant columns": lambda noise: (
        np.sign(noise) * np.where(np.indices(noise.shape)[1] < 2, 50, 1)
    ),
    "tight clusters": lambda noise: noise[np.arange(len(noise)) % 7] + 0.01 * noise,
    "opposite rows": lambda noise: np.sign(noise[:, :1]) * noise[0] + 0.1 * noise,
    "equal rows": np.ones_like,
}


@pytest.mark.parametrize("dimensions", [3, 128, 515])
@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_search_rows_filter_rejects_no_neighbour(name, dimensions):
    noise = np.random.default_rng(0).standard_normal((300, dimensions))
    vectors = normalize_rows(DISTRIBUTIONS[name](noise)).astype(np.float32)
    # Lists that hold every other row are never full, so the filter rejects nothing.
    all_cosines, all_indices, _ = search_rows(vectors, 299, slice(0, 300), exact=True)
    products = np.take_along_axis(vectors.astype(float) @ vectors.T, all_indices, 1)
    np.testing.assert_allclose(all_cosines, products, atol=2e-6)
    cosines, indices, _ = search_rows(vectors, 10, slice(0, 300), exact=True)
    np.testing.assert_array_equal(indices, all_indices[:, :10])
    np.testing.assert_array_equal(cosines, all_cosines[:, :10])
