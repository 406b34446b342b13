"""Matrix products through SciPy's BLAS, and the limit on NumPy's."""

from itertools import product

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from wordstrata.regression.products import limit_numpy_threads, multiply_matrices


def list_layouts(matrix):
    return [matrix, np.asfortranarray(matrix), np.repeat(matrix, 2, axis=1)[:, ::2]]


def get_thread_counts():
    return {
        library["filepath"]: library["num_threads"]
        for library in threadpool_info()
        if library["user_api"] == "blas"
    }


@pytest.mark.parametrize(
    "shape", [(4, 3, 5), (3, 3, 3), (1, 3, 1), (4, 1, 5), (4, 0, 5), (0, 3, 5)]
)
def test_multiply_matrices_in_any_layout_matches_numpy(shape):
    rng = np.random.default_rng(0)
    matrices = [rng.standard_normal(size, np.float32) for size in (shape[:2], shape[1:])]
    for left, right in product(*map(list_layouts, matrices)):
        result = multiply_matrices(left, right)
        np.testing.assert_allclose(result, left @ right, atol=1e-5, strict=True)
        assert result.flags.c_contiguous


def test_limit_numpy_threads_limits_only_bundled_library_until_exit():
    with threadpool_limits(2, "blas"):
        initial_counts = get_thread_counts()
        with limit_numpy_threads():
            assert get_thread_counts() == {
                path: 1 if "numpy.libs" in path else count for path, count in initial_counts.items()
            }
        assert get_thread_counts() == initial_counts
