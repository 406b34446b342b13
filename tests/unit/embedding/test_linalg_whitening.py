"""Whitening, against NumPy's singular value decomposition."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.reference_fusion import standardise_rows
from support.samples import compute_cosines
from support.synthetic import make_clustered_features
from wordstrata.embedding.linalg import whiten_rows


@given(st.floats(0.1, 1), st.integers(0, 99))
def test_whiten_rows_with_any_strength_rescales_each_principal_axis(strength, seed):
    vectors = standardise_rows(make_clustered_features(60, 8, seed)["text"])
    left_vectors, singular_values, _ = np.linalg.svd(vectors, full_matrices=False)
    whitened = whiten_rows(
        torch.from_numpy(vectors), strength, torch.from_numpy(vectors.T @ vectors)
    )
    expected = standardise_rows(left_vectors * singular_values ** (1 - strength))
    np.testing.assert_allclose(
        compute_cosines(whitened.numpy()), compute_cosines(expected), atol=1e-4
    )
