"""Score out-of-fold predictions, from moments that can be averaged over several models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wordstrata.core.arrays import Float32Array, Float64Array, normalize_rows
from wordstrata.regression.inputs import iter_blocks
from wordstrata.regression.uncertainty import ErrorModel

_MIN_RELATIVE_VARIANCE = 1e-13  # Below this, a variance is the rounding error of its moments.


@dataclass(frozen=True, eq=False)
class Moments:
    """The means over words from which the scores are computed.

    Attributes
    ----------
    feature_means
        Shape (6, feature_count): the means of the target, the prediction, their squares, the
        squared error, and whether the interval contains the target.
    cosine
        The mean cosine of a word's predicted and true features.
    """

    feature_means: Float64Array
    cosine: float

    @classmethod
    def from_predictions(
        cls,
        predictions: Float32Array,
        similarities: Float32Array,
        targets: Float32Array,
        error_model: ErrorModel,
    ) -> Self:
        """Return the moments of the out-of-fold predictions on which `error_model` was fitted."""
        sums, cosine_sum = np.zeros((6, targets.shape[1])), 0.0
        for block in iter_blocks(*targets.shape):
            observed, predicted = targets[block].astype(float), predictions[block].astype(float)
            is_covered = error_model.check_coverage(
                predictions[block], similarities[block], targets[block]
            )
            errors = (observed - predicted) ** 2
            columns = (observed, predicted, observed**2, predicted**2, errors, is_covered)
            sums += [values.sum(axis=0) for values in columns]
            cosine_sum += float(np.vdot(normalize_rows(observed), normalize_rows(predicted)))
        return cls(sums / len(targets), cosine_sum / len(targets))

    @classmethod
    def from_mixture(cls, parts: Sequence[Moments], weights: Sequence[int]) -> Self:
        """Return the moments of the union of `parts`, in proportion to `weights`."""
        return cls(
            np.average([part.feature_means for part in parts], axis=0, weights=weights),
            float(np.average([part.cosine for part in parts], weights=weights)),
        )

    def compute_feature_scores(self) -> dict[str, Float64Array]:
        """Return each feature's `correlation`, `r2`, `rmse` and `coverage`, or NaN if undefined."""
        target, prediction, target_square, prediction_square, error, coverage = self.feature_means
        target_variance = _compute_variance(target, target_square)
        prediction_variance = _compute_variance(prediction, prediction_square)
        covariance = (
            target_variance + prediction_variance + (target - prediction) ** 2 - error
        ) / 2
        correlation = covariance / np.sqrt(target_variance * prediction_variance)
        return {
            "correlation": np.clip(correlation, -1, 1),
            "r2": 1 - error / target_variance,
            "rmse": np.sqrt(error),
            "coverage": coverage,
        }

    def compute_mean_scores(self) -> dict[str, float]:
        """Return the scores over all features, and the mean `cosine` over the words."""
        scores = self.compute_feature_scores()
        return {
            "correlation": _average_defined(scores["correlation"]),
            "r2": _average_defined(scores["r2"]),
            "rmse": float(np.sqrt(np.mean(scores["rmse"] ** 2))),
            # The cosine of two scalars is only the product of their signs.
            "cosine": self.cosine if self.feature_means.shape[1] > 1 else np.nan,
            "coverage": float(scores["coverage"].mean()),
        }


def _compute_variance(mean: Float64Array, mean_square: Float64Array) -> Float64Array:
    """Return the variance of each column, or NaN for a constant one."""
    variance = mean_square - mean**2
    return np.where(variance > _MIN_RELATIVE_VARIANCE * mean_square, variance, np.nan)


def _average_defined(values: Float64Array) -> float:
    return np.nan if np.isnan(values).all() else float(np.nanmean(values))
