"""Top-k selection in NumPy, against a stable sort."""

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from wordstrata.evaluation.top_k import select_top_k


@given(st.integers(0, 1_000), st.integers(0, 5), st.integers(1, 700), st.integers(0, 300))
@example(seed=0, row_count=2, column_count=700, k=300)
def test_select_top_k_with_ties_matches_stable_sort(seed, row_count, column_count, k):
    k = min(k, column_count)
    scores = np.random.default_rng(seed).integers(50, size=(row_count, column_count)).astype(float)
    scores[scores == 0] = -np.inf
    expected = np.argsort(-scores, kind="stable")[:, :k]
    np.testing.assert_array_equal(select_top_k(scores, k), expected, strict=True)
