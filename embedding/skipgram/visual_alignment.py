"""Fit the visual space, and the maps from word vectors into it."""

from __future__ import annotations

__lazy_modules__ = ["scipy.linalg"]  # A run without pictures does not need it.

import numpy as np
from scipy.linalg import cho_factor, cho_solve, inv

from wordstrata.core.arrays import Float32Array, normalize_rows

MAX_REGRESSION_SAMPLES = 8_000
"""The maximum number of pictures to which a kernel regression is fitted."""

_PREDICTION_BATCH_SIZE = 1_024
_RBF_GAMMA = 2.0
_RIDGE_PENALTY = 0.3
# A narrower kernel separates senses within a domain, such as two kinds of artefact.
_LEFT_OUT_RBF_GAMMA = 3.0
_LEFT_OUT_RIDGE_PENALTY = 1.0


def fit_visual_pca(
    visual_vectors: Float32Array, max_components: int
) -> tuple[Float32Array, Float32Array]:
    """Fit a principal component analysis to the normalised visual vectors.

    Parameters
    ----------
    visual_vectors
        Shape (picture_count, visual_dimensions).
    max_components
        The number of components. It is capped at both dimensions of `visual_vectors`.

    Returns
    -------
    mean : ndarray
        The mean of the normalised vectors.
    axes : ndarray
        The principal axes of the centred and renormalised vectors, as columns.
    """
    unit_vectors = normalize_rows(visual_vectors)
    mean = unit_vectors.mean(0)
    centred = normalize_rows(unit_vectors - mean)
    return mean, compute_singular_axes(centred, min(max_components, len(centred)))


def compute_singular_axes(matrix: Float32Array, count: int) -> Float32Array:
    """Return up to `count` leading right singular vectors of `matrix`, as columns.

    Each one's entry of largest magnitude is positive, so the signs do not depend on the solver.
    """
    axes = np.linalg.eigh((matrix.T @ matrix).astype(np.float64)).eigenvectors[:, ::-1][:, :count]
    largest_entries = np.take_along_axis(axes, np.abs(axes).argmax(0, keepdims=True), 0)
    return np.ascontiguousarray(axes * np.sign(largest_entries), np.float32)


def solve_procrustes(
    word_vectors: Float32Array, pictures: Float32Array, picture_weights: Float32Array
) -> Float32Array:
    """Solve the orthogonal Procrustes problem from word vectors to their pictures.

    The component that all pictured words share does not discriminate between pictures. A constant
    target column maps it to the first axis after those of the pictures.

    Parameters
    ----------
    word_vectors
        Shape (picture_count, dimensions).
    pictures
        Shape (picture_count, space_dimensions).
    picture_weights
        The weight of each picture's squared error, shape (picture_count,).

    Returns
    -------
    ndarray
        The matrix R with orthonormal rows for which `word_vectors @ R` is closest to the padded
        pictures, shape (dimensions, max(dimensions, space_dimensions + 1)).
    """
    zero_column_count = max(0, word_vectors.shape[1] - pictures.shape[1] - 1)
    targets = np.pad(pictures, ((0, 0), (0, 1)), constant_values=1)
    targets = np.pad(targets, ((0, 0), (0, zero_column_count))) * picture_weights[:, None]
    covariance = (word_vectors.T @ targets).astype(np.float64)
    left, _, right = np.linalg.svd(covariance, full_matrices=False)
    rotation: Float32Array = (left @ right).astype(np.float32)
    return rotation


def predict_pictures(
    queries: Float32Array, training_vectors: Float32Array, pictures: Float32Array
) -> Float32Array:
    """Predict visual vectors from word vectors, by ridge regression with an RBF kernel.

    Parameters
    ----------
    queries
        Unit word vectors, shape (query_count, dimensions).
    training_vectors
        The unit vectors of pictured words, shape (picture_count, dimensions).
    pictures
        The unit visual vectors of those words, shape (picture_count, space_dimensions).

    Returns
    -------
    ndarray
        Shape (query_count, space_dimensions).
    """
    gram = _build_gram_matrix(training_vectors, _RBF_GAMMA, _RIDGE_PENALTY)
    factor = cho_factor(gram, overwrite_a=True, check_finite=False)
    dual_coefficients = cho_solve(factor, pictures, check_finite=False)
    return _apply_regression(queries, training_vectors, dual_coefficients, _RBF_GAMMA)


def predict_left_out_pictures(word_vectors: Float32Array, pictures: Float32Array) -> Float32Array:
    """Predict each word's picture by a kernel ridge regression that is fitted without it.

    Parameters
    ----------
    word_vectors
        Unit vectors, shape (picture_count, dimensions). The first `MAX_REGRESSION_SAMPLES` are
        the training set.
    pictures
        The unit visual vectors of those words, shape (picture_count, space_dimensions).

    Returns
    -------
    ndarray
        The shape of `pictures`.
    """
    training_vectors, queries = np.split(word_vectors, [MAX_REGRESSION_SAMPLES])
    targets = pictures[:MAX_REGRESSION_SAMPLES]
    gram = _build_gram_matrix(training_vectors, _LEFT_OUT_RBF_GAMMA, _LEFT_OUT_RIDGE_PENALTY)
    inverse = inv(gram, overwrite_a=True, check_finite=False, assume_a="pos")
    dual_coefficients = inverse @ targets
    # The leave-one-out residual of sample i is its dual coefficient divided by inverse[i, i].
    left_out_predictions = targets - dual_coefficients / inverse.diagonal()[:, None]
    query_predictions = _apply_regression(
        queries, training_vectors, dual_coefficients, _LEFT_OUT_RBF_GAMMA
    )
    return np.vstack([left_out_predictions, query_predictions])


def split_into_batches(vectors: Float32Array) -> list[Float32Array]:
    """Split `vectors` into batches of rows that can be compared with all pictures at once."""
    return np.array_split(vectors, 1 + len(vectors) // _PREDICTION_BATCH_SIZE)


def _evaluate_kernel(left: Float32Array, right: Float32Array, gamma: float) -> Float32Array:
    """Return exp(gamma * (cosine - 1)) for every pair of unit rows."""
    kernel = (gamma * left) @ right.T
    kernel -= gamma
    return np.exp(kernel, out=kernel)


def _build_gram_matrix(vectors: Float32Array, gamma: float, penalty: float) -> Float32Array:
    """Return the kernel matrix of `vectors` plus `penalty` times I, in LAPACK's memory order."""
    gram = _evaluate_kernel(vectors, vectors, gamma)
    gram[np.diag_indices_from(gram)] += penalty
    return gram.T


def _apply_regression(
    queries: Float32Array,
    training_vectors: Float32Array,
    dual_coefficients: Float32Array,
    gamma: float,
) -> Float32Array:
    return np.vstack(
        [
            _evaluate_kernel(batch, training_vectors, gamma) @ dual_coefficients
            for batch in split_into_batches(queries)
        ]
    )
