"""Estimate the error of each prediction from the errors of cross-validation."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import stdtrit

from wordstrata.core.arrays import BoolArray, Float32Array, Float64Array
from wordstrata.regression.inputs import iter_blocks

INTERVAL_FACTOR = 1.96
"""The half-width of a nominal 95% interval, in standard errors."""

_RANGE_MARGIN = 0.01
_PENALTY = 20.0
# The error cannot grow towards the ends of the range, nor with the similarity to a training word.
_COEFFICIENT_BOUNDS = [(0.0, 2.0), (0.0, 2.0), (-0.5, 0.0)]
_MAX_ITERATIONS = 20
_MIN_FIT_WORDS = 200
_MAX_FIT_VALUES = 400_000


class ErrorModel:
    """A log-linear model of the squared error, fitted by quasi-Poisson regression.

    The logarithm of the variance is a constant for each feature, plus multiples of three terms:
    the logarithms of the prediction's distances from either end of the feature's range, and the
    word's similarity to the training words.

    Parameters
    ----------
    predictions, similarities
        The out-of-fold results of `Regressor.predict_features`, in random order.
    targets
        The true features of those words.
    """

    def __init__(
        self, predictions: Float32Array, similarities: Float32Array, targets: Float32Array
    ) -> None:
        word_count, feature_count = targets.shape
        self._minima = np.minimum(targets.min(axis=0), predictions.min(axis=0))
        ranges = np.maximum(targets.max(axis=0), predictions.max(axis=0)) - self._minima
        self._ranges = ranges
        self._divisors = np.where(ranges > 0, ranges, 1)
        self._similarity_mean = similarities.mean()
        self._similarity_scale = max(float(similarities.std()), 0.01)
        rows = slice(max(_MAX_FIT_VALUES // feature_count, _MIN_FIT_WORDS))
        self._coefficients = _fit_coefficients(
            self._compute_terms(predictions[rows], similarities[rows]),
            self._compute_errors(predictions[rows], targets[rows]),
        )
        self._error_sums, self._factor_sums = np.zeros((2, feature_count))
        for block in iter_blocks(*targets.shape):
            factors = self._compute_factors(predictions[block], similarities[block])
            errors = self._compute_errors(predictions[block], targets[block])
            self._error_sums += errors.sum(axis=0, dtype=np.float64)
            self._factor_sums += factors.sum(axis=0, dtype=np.float64)
        # Student's t accounts for estimating each feature's variance from few words.
        self._inflation = float(stdtrit(word_count - 1, 0.975)) / INTERVAL_FACTOR

    def estimate_errors(
        self, predictions: Float32Array, similarities: Float32Array
    ) -> Float32Array:
        """Return the standard error of each of `predictions`, for words with `similarities`."""
        factors = self._compute_factors(predictions, similarities)
        variances = factors * (self._error_sums / self._factor_sums).astype(np.float32)
        errors: Float32Array = np.sqrt(np.minimum(variances, 1)) * self._ranges * self._inflation
        return errors

    def check_coverage(
        self, predictions: Float32Array, similarities: Float32Array, targets: Float32Array
    ) -> BoolArray:
        """Return whether each nominal 95% interval contains its target.

        The arguments are rows of those of the constructor. A word's own error is left out of the
        feature's variance.
        """
        errors = self._compute_errors(predictions, targets)
        factors = self._compute_factors(predictions, similarities)
        other_errors = np.maximum(self._error_sums - errors, 0)
        variances = factors * other_errors / (self._factor_sums - factors)
        is_covered: BoolArray = errors <= variances * (INTERVAL_FACTOR * self._inflation) ** 2
        return is_covered

    def _compute_errors(self, predictions: Float32Array, targets: Float32Array) -> Float32Array:
        """Return the squared errors, with each feature's range as the unit."""
        errors: Float32Array = ((predictions - targets) / self._divisors) ** 2
        return errors

    def _compute_terms(self, predictions: Float32Array, similarities: Float32Array) -> Float32Array:
        positions = np.clip((predictions - self._minima) / self._divisors, 0, 1)
        deviations = (similarities - self._similarity_mean) / self._similarity_scale
        return np.array(
            [
                np.log(positions + _RANGE_MARGIN),
                np.log(1 + _RANGE_MARGIN - positions),
                np.broadcast_to(deviations[:, None], positions.shape),
            ]
        )

    def _compute_factors(
        self, predictions: Float32Array, similarities: Float32Array
    ) -> Float32Array:
        terms = self._compute_terms(predictions, similarities)
        factors: Float32Array = np.exp(np.tensordot(self._coefficients, terms, 1))
        return factors


def _fit_coefficients(terms: Float32Array, errors: Float32Array) -> Float32Array:
    """Maximise the penalised quasi-likelihood, with each feature's constant profiled out."""
    coefficients = np.zeros(len(terms), np.float32)
    if not errors.any():
        return coefficients
    error_fractions = errors / errors.sum()
    feature_weights = error_fractions.sum(axis=0)
    observed_terms = np.tensordot(terms, error_fractions, 2)
    penalty = _PENALTY / errors.size

    def compute_loss(values: Float64Array) -> tuple[float, Float64Array]:
        factors = np.exp(np.tensordot(values.astype(np.float32), terms, 1))
        sums = factors.sum(axis=0, dtype=np.float64)
        factors *= (feature_weights / sums).astype(np.float32)
        loss = feature_weights @ np.log(sums) + (penalty / 2 * values - observed_terms) @ values
        return loss, np.tensordot(terms, factors, 2) - observed_terms + penalty * values

    coefficients[:] = minimize(
        compute_loss,
        coefficients.astype(np.float64),
        method="L-BFGS-B",
        jac=True,
        bounds=_COEFFICIENT_BOUNDS,
        options={"maxiter": _MAX_ITERATIONS, "ftol": 1e-6},
    ).x
    return coefficients
