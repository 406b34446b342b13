"""Ridge regression in an eigenbasis, with a penalty for each feature."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import blas, eigh
from scipy.special import softmax

from wordstrata.core.arrays import Float32Array, Float64Array
from wordstrata.regression.products import multiply_matrices

PENALTIES = np.geomspace(1e-4, 1e4, 25)
"""The candidate penalties, for a kernel whose mean diagonal is 1."""

_MIN_RELATIVE_EIGENVALUE = 1e-6
_LOG_PENALTY_DEVIATION = 1.0
_MIN_RELATIVE_ERROR = 1e-12
_MIN_SUM_OF_SQUARES = 1e-60


@dataclass(frozen=True, eq=False)
class RidgeModel:
    """A fitted regression on the rows of a design matrix, or of a kernel matrix.

    Attributes
    ----------
    mean_row
        The mean row of the training words.
    coefficients
        Shape (column_count, feature_count).
    """

    mean_row: Float32Array
    coefficients: Float32Array

    def predict_targets(self, rows: Float32Array) -> Float32Array:
        """Return the centred targets of the words with these `rows`."""
        return multiply_matrices(rows - self.mean_row, self.coefficients)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The eigendecomposition of a centred kernel matrix.

    Attributes
    ----------
    mean_row
        The mean row of the kernel matrix, or of the design matrix.
    eigenvalues
        Shape (rank,).
    eigenvectors
        Their rows for the first words, whose leave-one-out predictions are computed.
    components
        The targets in the eigenbasis, shape (rank, feature_count).
    axes
        The map from `components / (eigenvalues + penalty)` to the coefficients.
    is_complete
        Whether the eigenvectors span all centred targets.
    """

    mean_row: Float32Array
    eigenvalues: Float32Array
    eigenvectors: Float32Array
    components: Float32Array
    axes: Float32Array
    is_complete: bool

    @classmethod
    def from_kernel(cls, matrix: Float32Array, targets: Float32Array, held_out_count: int) -> Self:
        """Decompose the kernel `matrix` of all words, keeping `held_out_count` eigenvector rows."""
        # The eigenvalue -1 separates the constant vector from the null space.
        mean_row, centred = centre_kernel(matrix, -1)
        eigenvalues, vectors = eigh(centred.T, driver="evd", overwrite_a=True, check_finite=False)
        eigenvalues, vectors = np.maximum(eigenvalues[1:], 0), vectors[:, 1:]
        components = multiply_matrices(vectors.T, targets)
        return cls(mean_row, eigenvalues, vectors[:held_out_count], components, vectors, True)

    @classmethod
    def from_design(
        cls, blocks: Iterable[Float32Array], targets: Float32Array, held_out_count: int
    ) -> Self:
        """Decompose the linear kernel of a design matrix, through its normal equations.

        Parameters
        ----------
        blocks
            The consecutive row blocks of the matrix. Its columns must be nearly centred, so that
            their sums lose no precision.
        targets
            The centred features of all its rows.
        held_out_count
            The number of eigenvector rows to keep, at most that of the first block.

        Returns
        -------
        Spectrum
            The decomposition, without its null space.
        """
        blocks = iter(blocks)
        first_block = next(blocks)
        gram = blas.ssyrk(1, first_block.T, lower=True)
        row_sum, start = first_block.sum(axis=0, dtype=np.float64), len(first_block)
        products = multiply_matrices(first_block.T, targets[:start])
        for block in blocks:
            gram = blas.ssyrk(1, block.T, beta=1, c=gram, lower=True, overwrite_c=True)
            row_sum += block.sum(axis=0, dtype=np.float64)
            products += multiply_matrices(block.T, targets[start : start + len(block)])
            start += len(block)
        mean_row = (row_sum / len(targets)).astype(np.float32)
        gram -= np.outer(len(targets) * mean_row, mean_row)
        eigenvalues, rotation = eigh(gram, driver="evd", overwrite_a=True, check_finite=False)
        is_kept = eigenvalues > _MIN_RELATIVE_EIGENVALUE * max(float(eigenvalues[-1]), 1)
        eigenvalues, rotation = eigenvalues[is_kept], rotation[:, is_kept]
        roots = np.sqrt(eigenvalues)
        whitening = (rotation / roots).astype(np.float32, copy=False)
        eigenvectors = multiply_matrices(first_block[:held_out_count] - mean_row, whitening)
        components = multiply_matrices(whitening.T, products)
        return cls(mean_row, eigenvalues, eigenvectors, components, rotation * roots, False)


def centre_kernel(matrix: Float32Array, eigenvalue: float) -> tuple[Float32Array, Float32Array]:
    """Return the mean row, and the centred `matrix` with `eigenvalue` for the constant vector."""
    mean_row = matrix.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = matrix - mean_row
    centred -= centred.mean(axis=1, keepdims=True) - eigenvalue / len(centred)
    return mean_row, centred


def fit_ridge(
    spectrum: Spectrum,
    targets: Float32Array,
    penalties: Float64Array = PENALTIES,
    *,
    is_gaussian: bool = False,
) -> tuple[RidgeModel, Float32Array]:
    """Fit a ridge regression with an unpenalised intercept.

    Parameters
    ----------
    spectrum, targets
        The decomposition of the training words, and their centred features.
    penalties
        The candidate penalties.
    is_gaussian
        Whether to weigh them by the marginal likelihood of a Gaussian model, instead of by
        generalised cross-validation. That is more precise if the model holds, and less if not.

    Returns
    -------
    model : RidgeModel
        The regression.
    held_out : ndarray
        The leave-one-out predictions of the words in `spectrum.eigenvectors`.
    """
    posterior = _weigh_penalties(spectrum, targets, penalties, is_gaussian)
    gains = 1 / (spectrum.eigenvalues[:, None] + penalties)
    shrunk_components = spectrum.components * (gains @ posterior).astype(np.float32)
    coefficients = multiply_matrices(spectrum.axes, shrunk_components)

    # A leave-one-out residual is the fitted residual divided by 1 - leverage. Both are summed from
    # the retained fractions, because a subtraction would cancel for a small penalty.
    retained = ((gains * penalties) @ posterior).astype(np.float32)
    eigenvectors, observed = spectrum.eigenvectors, targets[: len(spectrum.eigenvectors)]
    residuals = multiply_matrices(eigenvectors, spectrum.components * retained)
    divisors = multiply_matrices(eigenvectors**2, retained)
    if not spectrum.is_complete:
        residuals += observed - multiply_matrices(eigenvectors, spectrum.components)
        divisors += np.maximum(1 - 1 / len(targets) - (eigenvectors**2).sum(axis=1), 0)[:, None]
    return RidgeModel(spectrum.mean_row, coefficients), observed - residuals / divisors


def compute_held_out_error(held_out: Float32Array, targets: Float32Array) -> float:
    """Return the summed squared error of `held_out`, the predictions of the first `targets`."""
    return float(np.sum((held_out - targets[: len(held_out)]) ** 2, dtype=np.float64))


def _weigh_penalties(
    spectrum: Spectrum, targets: Float32Array, penalties: Float64Array, is_gaussian: bool
) -> Float64Array:
    """Return each feature's posterior over `penalties`, shape (penalty_count, feature_count).

    Each feature's prior is log-normal around a shared penalty, which is inferred from all of them.
    A feature therefore departs from it only with evidence.
    """
    word_count = len(targets)
    squares = targets**2
    totals = squares.sum(axis=0, dtype=np.float64) + _MIN_SUM_OF_SQUARES
    explained = spectrum.components.astype(np.float64) ** 2
    remainders = 0 if spectrum.is_complete else np.maximum(totals - explained.sum(axis=0), 0)
    retained = penalties[:, None] / (spectrum.eigenvalues + penalties[:, None])
    if is_gaussian:
        determinant_roots = np.exp(np.log(retained).sum(axis=1, keepdims=True) / (word_count - 1))
        errors = (retained @ explained + remainders) / determinant_roots / word_count**2
    else:
        freedoms = word_count - 1 - len(explained) + retained.sum(axis=1, keepdims=True)
        errors = (retained**2 @ explained + remainders) / freedoms**2
    errors += _MIN_RELATIVE_ERROR * totals / word_count**2
    # A sparse feature's error rests on few words: the variance of a variance grows with kurtosis.
    kurtoses = word_count * np.einsum("ij,ij->j", squares, squares) / totals**2
    effective_counts = word_count * 2 / np.maximum(kurtoses - 1, 2)
    # The shared penalty has Jeffreys' prior on the explained fraction, 1 / (1 + penalty).
    log_prior = np.log(np.sqrt(penalties) / (1 + penalties))
    shared = softmax(log_prior - effective_counts.sum() / 2 * np.log(errors.sum(axis=1)))
    distances = np.log(penalties / penalties[:, None]) / _LOG_PENALTY_DEVIATION
    prior = shared @ softmax(-0.5 * distances**2, axis=1)
    posterior: Float64Array = softmax(
        np.log(prior)[:, None] - effective_counts / 2 * np.log(errors), axis=0
    )
    return posterior
