"""Dense ranks, against `numpy.unique`."""

import numpy as np
import pytest

from wordstrata.core.sorting import compute_dense_ranks

NOISE = np.random.default_rng(0).normal(size=500)


@pytest.mark.parametrize(
    "values",
    [
        NOISE[:0],
        NOISE[:1],
        NOISE[::-2],
        NOISE.round(),
        np.sign(NOISE) * (1 + 1e-14 * NOISE[::-1]),
        np.array([0.0, -0.0, 5e-324, -5e-324, np.finfo(float).max, np.finfo(float).min, 0.0]),
    ],
)
def test_compute_dense_ranks_equals_inverse_of_unique(values):
    expected = np.unique(values, return_inverse=True)[1]
    np.testing.assert_array_equal(compute_dense_ranks(values), expected)
