"""A weighted sum of linear and squared-cosine kernels, with weights learnt by leave-one-out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from wordstrata.core.arrays import Float32Array, Float64Array, normalize_rows
from wordstrata.regression.inputs import (
    Predictors,
    centre_rows,
    compute_column_moments,
    iter_column_scales,
)
from wordstrata.regression.products import multiply_matrices

MAX_SEARCH_WORDS = 640
"""The number of words on which the weights are learnt."""

_MAX_SEARCH_TARGETS = 64
_MAX_SEARCH_ITERATIONS = 12
_LOG_WEIGHT_BOUNDS = (-7.0, 6.0)  # Within these, the Cholesky factorisation is safe in float32.
_LOSS_SCALE = 30.0  # The first step of L-BFGS assumes a curvature of about 1.
_GRADIENT_TOLERANCE = 0.02
_MIN_ERROR = 1e-9


@dataclass(frozen=True, eq=False)
class _Component:
    """One term of the kernel: a transformation of one modality."""

    modality_index: int
    mean: Float32Array
    scale: Float32Array | None
    """The factor of each centred column in a linear kernel, or None for the squared cosine."""

    def transform_vectors(self, predictors: Predictors) -> Float32Array:
        vectors = predictors.matrices[self.modality_index]
        if self.scale is None:
            return normalize_rows(centre_rows(normalize_rows(vectors), self.mean))
        return centre_rows(vectors, self.mean) * self.scale


class Kernel:
    """The kernel between any words and a fixed set of landmark words.

    Each modality contributes a linear kernel of its centred vectors, and the square of their
    centred cosine. One whose columns differ in scale also contributes a linear kernel of its
    standardised columns. A term is 0 for a word that lacks its modality.

    Parameters
    ----------
    landmarks
        The predictors of training words, in random order.
    targets
        The centred and scaled features of the training words, of which the landmarks are the first.
    rng
        The source of the random projection of `targets`.

    Attributes
    ----------
    penalty
        The ridge penalty, shared by all features, that is best with the learnt weights.
    """

    def __init__(
        self, landmarks: Predictors, targets: Float32Array, rng: np.random.Generator
    ) -> None:
        self._modality_count = len(landmarks.matrices)
        self._components = [
            component
            for index, matrix in enumerate(landmarks.matrices)
            for component in _build_components(index, matrix)
        ]
        self._landmarks = [component.transform_vectors(landmarks) for component in self._components]
        terms = []
        for component, vectors in zip(self._components, self._landmarks, strict=True):
            products = vectors[:MAX_SEARCH_WORDS] @ vectors[:MAX_SEARCH_WORDS].T
            terms.append(products**2 if component.scale is None else products)
        search_targets = _reduce_targets(targets[: len(terms[0])], rng)
        weights = _fit_weights(np.array(terms), search_targets)
        self._weights = weights / weights.sum()
        self.penalty = 1 / float(weights.sum())

    def compute_landmark_matrix(self) -> Float32Array:
        """Return the kernel between the landmarks."""
        return self._sum_terms(self._landmarks)[0]

    def compute_rows(self, predictors: Predictors) -> tuple[Float32Array, Float32Array]:
        """Evaluate the kernel.

        Parameters
        ----------
        predictors
            The words' vectors.

        Returns
        -------
        values : ndarray
            Shape (word_count, landmark_count).
        similarities : ndarray
            The centred cosine of each word with its nearest landmark, averaged over the modalities.
        """
        return self._sum_terms([term.transform_vectors(predictors) for term in self._components])

    def _sum_terms(self, matrices: list[Float32Array]) -> tuple[Float32Array, Float32Array]:
        values = np.zeros((len(matrices[0]), len(self._landmarks[0])), np.float32)
        similarities = np.zeros(len(values), np.float32)
        terms = zip(self._components, matrices, self._landmarks, self._weights, strict=True)
        for component, vectors, landmarks, weight in terms:
            products = multiply_matrices(vectors, landmarks.T)
            if component.scale is None:
                similarities += products.max(axis=1) / self._modality_count
                products *= products
            products *= weight
            values += products
        return values, similarities


def _build_components(modality_index: int, matrix: Float32Array) -> Iterator[_Component]:
    """Yield the kernel terms of a modality. Each has a mean diagonal of 1."""
    yield _Component(modality_index, compute_column_moments(normalize_rows(matrix))[0], None)
    mean, deviations = compute_column_moments(matrix)
    if deviations.any():
        for scale in iter_column_scales(deviations):
            yield _Component(modality_index, mean, scale)


def _reduce_targets(targets: Float32Array, rng: np.random.Generator) -> Float32Array:
    """Project `targets` on approximately their leading principal axes."""
    if targets.shape[1] <= _MAX_SEARCH_TARGETS:
        return targets
    axes = rng.standard_normal((targets.shape[1], _MAX_SEARCH_TARGETS), np.float32)
    reduced: Float32Array = targets @ np.linalg.qr(targets.T @ (targets @ axes)).Q
    return reduced


def compute_weight_loss(
    log_weights: Float64Array, terms: Float32Array, targets: Float32Array
) -> tuple[float, Float64Array]:
    """Compute the leave-one-out loss of kernel ridge regression with a penalty of 1.

    Parameters
    ----------
    log_weights
        The logarithm of each term's weight.
    terms
        The kernel matrices, shape (term_count, word_count, word_count).
    targets
        Shape (word_count, feature_count), not all zero.

    Returns
    -------
    loss : float
        `_LOSS_SCALE` times the mean logarithm of the features' squared leave-one-out errors, with
        their variances as weights. The logarithm keeps noisy features from dominating.
    gradient : ndarray
        Its gradient with respect to `log_weights`.
    """
    weights = np.exp(log_weights).astype(np.float32)
    matrix = np.tensordot(weights, terms, 1) + 1  # The constant is the intercept's kernel.
    matrix.flat[:: len(matrix) + 1] += 1
    factor, error_code = lapack.spotrf(matrix.T, lower=True, overwrite_a=True)
    if error_code:
        return np.inf, np.zeros_like(log_weights)
    triangle = lapack.spotri(factor, lower=True, overwrite_c=True)[0]
    diagonal = triangle.diagonal().copy()
    inverse = triangle + triangle.T
    np.fill_diagonal(inverse, diagonal)
    coefficients = inverse @ targets
    residuals = coefficients / diagonal[:, None]
    errors = (residuals**2).sum(axis=0, dtype=np.float64) + _MIN_ERROR
    feature_weights = (targets**2).sum(axis=0, dtype=np.float64)
    feature_weights /= feature_weights.sum()
    weighted_residuals = residuals * (feature_weights / errors).astype(np.float32)
    word_errors = np.einsum("ij,ij->i", weighted_residuals, residuals)
    scaled_inverse = inverse * np.sqrt(word_errors / diagonal)
    matrix_gradient = multiply_matrices(scaled_inverse, scaled_inverse.T)
    matrix_gradient -= inverse @ (weighted_residuals / diagonal[:, None]) @ coefficients.T
    gradient = 2 * weights * np.tensordot(terms, matrix_gradient, 2)
    loss = float(feature_weights @ np.log(errors))
    return _LOSS_SCALE * loss, _LOSS_SCALE * gradient.astype(np.float64)


def _fit_weights(terms: Float32Array, targets: Float32Array) -> Float32Array:
    """Return the weights of `terms` that minimise the leave-one-out loss."""
    log_weights = np.full(len(terms), np.log(2 / len(terms)))
    if targets.any():
        log_weights = minimize(
            compute_weight_loss,
            log_weights,
            (terms, targets),
            method="L-BFGS-B",
            jac=True,
            bounds=[_LOG_WEIGHT_BOUNDS] * len(terms),
            options={"maxiter": _MAX_SEARCH_ITERATIONS, "gtol": _GRADIENT_TOLERANCE, "ftol": 1e-4},
        ).x
    weights: Float32Array = np.exp(log_weights).astype(np.float32)
    return weights
