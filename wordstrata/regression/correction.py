"""A second stage that corrects a regression's predictions with the distribution of the targets."""

import numpy as np

from wordstrata.core.arrays import Float32Array, normalize_rows
from wordstrata.regression.products import multiply_matrices

_MAX_NEIGHBOUR_COUNT = 2_048
_NEIGHBOUR_SHARPNESS = 12.0
_PENALTY = 20.0
_MIN_UNEXPLAINED_FRACTION = 1e-6


class Correction:
    """A linear model of the leave-one-out residuals, whose coefficients all features share.

    Its terms are the prediction, a link function within each feature's range, and the mean of the
    training targets that point in the prediction's direction. The link suits sparse and bounded
    features, and the mean restores the features that co-occur.

    Parameters
    ----------
    held_out
        The leave-one-out predictions of the first words of `targets`.
    targets
        The centred and scaled features of the training words, in random order.

    Attributes
    ----------
    held_out
        The corrected leave-one-out predictions.
    """

    def __init__(self, held_out: Float32Array, targets: Float32Array) -> None:
        self._minima, self._maxima = targets.min(axis=0), targets.max(axis=0)
        self._neighbours = targets[:_MAX_NEIGHBOUR_COUNT]
        self._directions = _NEIGHBOUR_SHARPNESS * normalize_rows(self._neighbours)
        observed = targets[: len(held_out)]
        residuals = observed - held_out
        errors, totals = (residuals**2).sum(axis=0), (observed**2).sum(axis=0)
        # A feature is corrected in proportion to its unexplained variance.
        self._strengths = np.clip(
            errors / np.where(totals > 0, totals, 1), _MIN_UNEXPLAINED_FRACTION, 1
        )
        roots = np.sqrt(self._strengths)
        # Leaving a word out moves the mean away from it. That would reveal its own targets in a
        # prediction that is near the mean, so the terms are relative to the other words' mean.
        offsets = (observed / (len(targets) - 1)).astype(np.float32)
        terms = self._compute_terms(held_out + offsets, exclude_self=True)
        terms[1] += offsets  # The neighbours' mean.
        design = (terms * roots).reshape(len(terms), -1).astype(np.float64)
        self._coefficients = np.linalg.solve(
            design @ design.T + _PENALTY * np.eye(len(design)), design @ (residuals / roots).ravel()
        ).astype(np.float32)
        self.held_out = self._add_terms(held_out, terms)

    def correct_predictions(self, predictions: Float32Array) -> Float32Array:
        """Return the regression's `predictions` plus their estimated residuals."""
        return self._add_terms(predictions, self._compute_terms(predictions, exclude_self=False))

    def _add_terms(self, predictions: Float32Array, terms: Float32Array) -> Float32Array:
        corrected: Float32Array = np.tensordot(self._coefficients, terms, 1)
        corrected *= self._strengths
        corrected += predictions
        return corrected

    def _compute_terms(self, predictions: Float32Array, *, exclude_self: bool) -> Float32Array:
        weights = multiply_matrices(normalize_rows(predictions), self._directions.T)
        np.exp(weights, out=weights)
        if exclude_self:
            np.fill_diagonal(weights, 0)
        neighbour_means = multiply_matrices(weights, self._neighbours)
        neighbour_means /= weights.sum(axis=1, keepdims=True)
        clipped = np.clip(predictions, self._minima, self._maxima)
        ranges = self._maxima - self._minima
        heights = clipped - self._minima
        complements = 1 - heights / np.where(ranges > 0, ranges, 1)
        parabolas = heights * complements
        return np.array(
            [
                predictions,
                neighbour_means,
                clipped,
                parabolas,
                parabolas * (2 * complements - 1),
                heights * np.square(np.square(np.square(complements))),
            ]
        )
