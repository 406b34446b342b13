"""The complete model: a linear and a kernel regression, their blend, and clipping."""

import numpy as np

from wordstrata.core.arrays import Float32Array
from wordstrata.regression.correction import Correction
from wordstrata.regression.inputs import Predictors, get_block_size, iter_blocks
from wordstrata.regression.kernel import Kernel
from wordstrata.regression.kernel_ridge import count_landmarks, fit_kernel_ridge
from wordstrata.regression.linear import fit_linear_model
from wordstrata.regression.ridge import compute_held_out_error

_MIN_VARIANCE = 1e-9
_MIN_GAIN_STANDARD_ERRORS = 1.5
_MIN_RELATIVE_GAIN = 0.01
_MAX_TUNING_GAIN = 2.0  # As in Akaike's criterion, in variances for each feature's penalty.
_WEIGHT_PRIOR_PRECISION = 25.0


class Regressor:
    """A model of a modality's features. Every hyperparameter is chosen on its training words.

    Parameters
    ----------
    predictors
        The vectors of at least three training words, in random order.
    targets
        Their features, shape (word_count, feature_count).
    rng
        A random generator.
    """

    def __init__(
        self, predictors: Predictors, targets: Float32Array, rng: np.random.Generator
    ) -> None:
        self._mean = targets.mean(axis=0, dtype=np.float64).astype(np.float32)
        scaled_targets = targets - self._mean
        self._scale = _compute_scales(scaled_targets)
        scaled_targets /= self._scale
        held_out_count = min(get_block_size(targets.shape[1]), len(targets))
        self._linear, held_out = fit_linear_model(predictors, scaled_targets, held_out_count)
        landmarks = predictors.select_rows(slice(count_landmarks(predictors)))
        self._kernel = Kernel(landmarks, scaled_targets, rng)
        self._ridge, kernel_held_out = fit_kernel_ridge(
            self._kernel, predictors, scaled_targets, held_out_count
        )
        self._correction = Correction(kernel_held_out, scaled_targets)
        observed, differences = (
            scaled_targets[:held_out_count],
            self._correction.held_out - held_out,
        )
        self._kernel_weights = _fit_kernel_weights(differences, observed - held_out)
        held_out += self._kernel_weights * differences
        minima, maxima = targets.min(axis=0), targets.max(axis=0)
        if not _is_clipping_better(held_out, observed):
            minima, maxima = np.where(minima < 0, -np.inf, 0), np.full_like(maxima, np.inf)
        self._bounds = minima, maxima

    def predict_features(self, predictors: Predictors) -> tuple[Float32Array, Float32Array]:
        """Predict the features of other words.

        Parameters
        ----------
        predictors
            The words' vectors.

        Returns
        -------
        predictions : ndarray
            Shape (word_count, feature_count), in the units of the training targets.
        similarities : ndarray
            Each word's cosine with the nearest training word, as `Kernel.compute_rows` defines it.
        """
        predictions = np.empty((len(predictors), len(self._mean)), np.float32)
        similarities = np.empty(len(predictors), np.float32)
        for block in iter_blocks(*predictions.shape):
            block_predictors = predictors.select_rows(block)
            rows, similarities[block] = self._kernel.compute_rows(block_predictors)
            scaled = self._linear.predict_targets(block_predictors)
            if self._kernel_weights.any():
                corrected = self._correction.correct_predictions(self._ridge.predict_targets(rows))
                scaled += self._kernel_weights * (corrected - scaled)
            predictions[block] = np.clip(scaled * self._scale + self._mean, *self._bounds)
        return predictions, similarities


def _compute_scales(centred_targets: Float32Array) -> Float32Array:
    """Return a divisor for each feature that nearly equalises their variances.

    Each variance is increased by the median variance, in units of the features' ranges, so that a
    rare feature counts less than a common one.
    """
    variances = centred_targets.var(axis=0, dtype=np.float64)
    squared_ranges = np.ptp(centred_targets, axis=0).astype(np.float64) ** 2
    is_varying = squared_ranges > 0
    if is_varying.any():
        variances += np.median(variances[is_varying] / squared_ranges[is_varying]) * squared_ranges
    return np.where(is_varying, np.sqrt(variances), 1).astype(np.float32)


def _fit_kernel_weights(differences: Float32Array, residuals: Float32Array) -> Float32Array:
    """Return the weight of the kernel regression in each feature's prediction, from 0 to 1.

    A weight is the slope of the linear regression's leave-one-out `residuals` on the `differences`
    between the two regressions, shrunk towards the slope of all features. The kernel regression
    has more hyperparameters, so all weights are 0 unless its gain exceeds the sampling error and
    the gain from tuning those on noise.
    """
    word_count, feature_count = residuals.shape
    variances = (residuals**2).mean(axis=0)
    products, squares = (
        np.array([residuals, differences]) * differences / (variances + _MIN_VARIANCE)
    )
    word_products, word_squares = (terms.sum(axis=1, dtype=float) for terms in (products, squares))
    if (product_sum := word_products.sum()) <= 0:
        return np.zeros(feature_count, np.float32)
    slope = product_sum / word_squares.sum()
    relative_error = np.linalg.norm(word_products - slope * word_squares) / product_sum
    gain = slope * product_sum / np.count_nonzero(variances)
    tuning_gain = min(_MIN_RELATIVE_GAIN * word_count, _MAX_TUNING_GAIN)
    confidence = 1 - (_MIN_GAIN_STANDARD_ERRORS * relative_error) ** 2 - tuning_gain / gain
    slopes = (products.sum(axis=0) + _WEIGHT_PRIOR_PRECISION * slope) / (
        squares.sum(axis=0) + _WEIGHT_PRIOR_PRECISION
    )
    weights: Float32Array = (max(confidence, 0) * slopes.clip(0, 1)).astype(np.float32)
    return weights


def _is_clipping_better(held_out: Float32Array, observed: Float32Array) -> bool:
    """Return whether clipping to the other words' range does not raise the leave-one-out error."""
    ends = np.partition(observed, (0, 1, -2, -1), axis=0)
    minima = np.where(observed == ends[0], ends[1], ends[0])
    maxima = np.where(observed == ends[-1], ends[-2], ends[-1])
    clipped_error = compute_held_out_error(np.clip(held_out, minima, maxima), observed)
    return clipped_error <= compute_held_out_error(held_out, observed)
