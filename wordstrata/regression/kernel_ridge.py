"""Kernel ridge regression, by the solver that suits the number of training words."""

from dataclasses import replace

import numpy as np
from scipy.linalg import blas, cholesky, lapack

from wordstrata.core.arrays import Float32Array
from wordstrata.regression.inputs import Predictors, iter_blocks
from wordstrata.regression.kernel import MAX_SEARCH_WORDS, Kernel
from wordstrata.regression.ridge import (
    RidgeModel,
    Spectrum,
    centre_kernel,
    compute_held_out_error,
    fit_ridge,
)

_MAX_EXACT_WORDS = 4_096
_MIN_LANDMARK_COUNT = 2_048
_LANDMARK_JITTER = 1e-4
_PENALTY_STEP = 3.0
_MIN_PENALTY_PER_WORD = 2e-6  # Above this, the Cholesky factorisation is safe in float32.
_MIN_RELATIVE_IMPROVEMENT = 0.004


def count_landmarks(predictors: Predictors) -> int:
    """Return the number of landmarks for these training words: all of them, if that is exact."""
    if len(predictors) <= _MAX_EXACT_WORDS:
        return len(predictors)
    # The landmarks must outnumber the dimensions to span the linear kernel.
    return min(max(2 * predictors.dimensions, _MIN_LANDMARK_COUNT), _MAX_EXACT_WORDS)


def fit_kernel_ridge(
    kernel: Kernel, predictors: Predictors, targets: Float32Array, held_out_count: int
) -> tuple[RidgeModel, Float32Array]:
    """Fit a regression on the rows of `kernel`, with an unpenalised intercept.

    Parameters
    ----------
    kernel
        The kernel, whose landmarks are the first training words. If they are not all of them, it
        is replaced by its Nyström approximation.
    predictors, targets
        The training words' vectors, and their centred features.
    held_out_count
        The number of leave-one-out predictions, at most one block.

    Returns
    -------
    model : RidgeModel
        The regression.
    held_out : ndarray
        The leave-one-out predictions of the first words.
    """
    matrix = kernel.compute_landmark_matrix()
    if len(matrix) < len(targets):
        spectrum = _decompose_on_landmarks(kernel, matrix, predictors, targets, held_out_count)
    elif len(matrix) <= MAX_SEARCH_WORDS:
        spectrum = Spectrum.from_kernel(matrix, targets, held_out_count)
    else:
        return _search_penalty(matrix, targets, kernel.penalty, held_out_count)
    return fit_ridge(spectrum, targets)


def _search_penalty(
    matrix: Float32Array, targets: Float32Array, penalty: float, held_out_count: int
) -> tuple[RidgeModel, Float32Array]:
    """Step from `penalty` in the direction that lowers the leave-one-out error, while it does."""
    min_penalty = _MIN_PENALTY_PER_WORD * len(matrix)
    fits: dict[float, tuple[RidgeModel, Float32Array]] = {}
    errors: dict[float, float] = {}

    def compute_error(penalty: float) -> float:
        fits[penalty] = solve_by_cholesky(matrix, targets, penalty, held_out_count)
        errors[penalty] = compute_held_out_error(fits[penalty][1], targets)
        return errors[penalty]

    penalty = max(penalty, min_penalty)
    current, previous = sorted([penalty, penalty * _PENALTY_STEP], key=compute_error)
    while errors[current] < (1 - _MIN_RELATIVE_IMPROVEMENT) * errors[previous]:
        previous, current = current, current**2 / previous
        if current < min_penalty:
            break
        compute_error(current)
    return fits[min(errors, key=errors.__getitem__)]


def solve_by_cholesky(
    matrix: Float32Array, targets: Float32Array, penalty: float, held_out_count: int
) -> tuple[RidgeModel, Float32Array]:
    """Fit with one `penalty`, in a tenth of an eigendecomposition's time."""
    mean_row, centred = centre_kernel(matrix, 1)
    centred.flat[:: len(matrix) + 1] += penalty
    factor = cholesky(centred.T, lower=True, overwrite_a=True, check_finite=False)
    inverse_factor = lapack.strtri(factor, lower=True, overwrite_c=True)[0]
    whitened = blas.strmm(1, inverse_factor, targets, lower=True)
    coefficients = blas.strmm(1, inverse_factor, whitened, lower=True, trans_a=True)
    # The intercept fits the constant vector, so its share of the inverse's diagonal is removed.
    columns = inverse_factor[:, :held_out_count]
    divisors = np.einsum("ij,ij->j", columns, columns) - 1 / (len(matrix) * (1 + penalty))
    held_out = targets[:held_out_count] - coefficients[:held_out_count] / divisors[:, None]
    return RidgeModel(mean_row, coefficients), held_out


def _decompose_on_landmarks(
    kernel: Kernel,
    matrix: Float32Array,
    predictors: Predictors,
    targets: Float32Array,
    held_out_count: int,
) -> Spectrum:
    """Decompose the Nyström approximation of `kernel`, whose landmarks have this `matrix`."""
    metric = matrix + _LANDMARK_JITTER * np.eye(len(matrix))
    factor = cholesky(metric, lower=True, overwrite_a=True, check_finite=False)
    whitening = np.asfortranarray(lapack.dtrtri(factor, lower=True)[0], np.float32)
    offset = matrix.mean(axis=0)

    def compute_design_rows(block: slice) -> Float32Array:
        rows = kernel.compute_rows(predictors.select_rows(block))[0] - offset
        return blas.strmm(1, whitening, rows.T, lower=True, overwrite_b=True).T

    blocks = map(compute_design_rows, iter_blocks(len(targets)))
    spectrum = Spectrum.from_design(blocks, targets, held_out_count)
    return replace(
        spectrum,
        mean_row=(offset + factor @ spectrum.mean_row).astype(np.float32),
        axes=blas.strmm(1, whitening, spectrum.axes, lower=True, trans_a=True),
    )
