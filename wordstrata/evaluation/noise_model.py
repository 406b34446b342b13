"""Estimate the distribution of each word's change under noise alone, from a few controls.

A few controls say little about one word, so words are pooled. The logit of a change is modelled as
`location + scale * z`. Within each band of frequencies, the location is a regression on the word's
frequencies plus a shrunken mean of its own residuals. The distribution of z, which all words share,
is that of the controls' leave-one-out prediction errors.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import expit
lazy from scipy.stats import false_discovery_control

from wordstrata.core.arrays import Float64Array, Int64Array
from wordstrata.evaluation.control_changes import ControlChanges
from wordstrata.evaluation.inference import SIGNIFICANCE_LEVEL
from wordstrata.evaluation.neighbour_change import CHANGE_DECIMALS

MIN_WORD_COUNT = 30
"""The smallest number of words for which benchmarks/calibration_diff.py checks the flags."""

# Multiplies every p-value. The words of one diff are correlated, so its rate of flags varies.
_SAFETY_FACTOR = 1.3
# A scale is multiplied by 1 + a / sqrt(changes in its band) + b / sqrt(words in the diff), since a
# small band's scale is uncertain, and a small vocabulary's rate of flags varies most.
_BAND_MARGIN, _VOCABULARY_MARGIN = 1.5, 1.25
_SCALE_QUANTILE = 0.93
_MIN_SCALE = 0.01
# The logit's offsets. A change saturates near 1, so that end needs the finer resolution.
_LOWER_OFFSET, _UPPER_OFFSET = 0.05, 0.001
# Rounding errors of the vectors alone can cause a smaller change.
_MIN_THRESHOLD = 0.0001
_MIN_BAND_SIZE = 200
# The weight of a word's own residual if there is one control, from which none can be estimated.
_SINGLE_CONTROL_WEIGHT = 0.3
_MAX_CORRELATION = 0.9
_TAIL_FRACTION = 0.02
_MIN_TAIL_FIT_COUNT = 10

# The minimum and maximum number of controls to train, for a run with a corpus and for any other.
_CORPUS_CONTROL_COUNT_RANGE = 3, 12
_FUSION_CONTROL_COUNT_RANGE = 5, 20
_TARGET_CHANGE_COUNT = 2_000


@dataclass(frozen=True, eq=False)
class NoiseModel:
    """The distribution of each word's change under noise alone.

    Attributes
    ----------
    locations, scales
        For each word, the expected value and the scale of its transformed change.
    scores, tail_probabilities
        Ascending values of z, and the probability that each is exceeded.
    tail_scale
        The scale of the exponential distribution of z beyond the last of `scores`.
    """

    locations: Float64Array
    scales: Float64Array
    scores: Float64Array
    tail_probabilities: Float64Array
    tail_scale: float

    @classmethod
    def from_controls(cls, controls: Sequence[ControlChanges], counts: Int64Array) -> Self:
        """Fit the model to the controls of a diff.

        Parameters
        ----------
        controls
            One or more controls, with at least `MIN_WORD_COUNT` changes in total.
        counts
            The frequencies of the diff's words, shape (word_count, corpus_count).

        Returns
        -------
        NoiseModel
            The model of the diff's words.
        """
        word_indices = np.concatenate([control.word_indices for control in controls])
        values = _transform_changes(np.concatenate([control.changes for control in controls]))
        control_counts = np.concatenate([control.counts for control in controls])
        control_bands, bands = _assign_frequency_bands(control_counts, counts)
        masks = [(control_bands == band, bands == band) for band in np.unique(control_bands)]

        residuals, locations = np.zeros(len(values)), np.zeros(len(counts))
        for rows, words in masks:
            control_design, design = _build_design_matrices(control_counts[rows], counts[words])
            coefficients = np.linalg.lstsq(control_design, values[rows])[0]
            residuals[rows] = values[rows] - control_design @ coefficients
            locations[words] = design @ coefficients

        is_known = word_indices >= 0
        sums = np.bincount(word_indices[is_known], residuals[is_known], len(counts))
        sizes = np.bincount(word_indices[is_known], minlength=len(counts))
        other_sums = np.where(is_known, sums[word_indices] - residuals, 0)
        other_sizes = np.where(is_known, sizes[word_indices] - 1, 0)
        scores, scales = np.zeros(len(values)), np.zeros(len(counts))
        for rows, words in masks:
            correlation = _estimate_correlation(
                residuals[rows], other_sums[rows], other_sizes[rows]
            )
            predictions, spreads = _predict_residuals(
                correlation, other_sums[rows], other_sizes[rows]
            )
            errors = (residuals[rows] - predictions) / spreads
            scale = max(float(np.quantile(errors, _SCALE_QUANTILE)), _MIN_SCALE)
            scores[rows] = errors / scale
            predictions, spreads = _predict_residuals(correlation, sums[words], sizes[words])
            locations[words] += predictions
            margin = _BAND_MARGIN / np.sqrt(rows.sum()) + _VOCABULARY_MARGIN / np.sqrt(len(counts))
            scales[words] = scale * spreads * (1 + margin)
        return cls(locations, scales, *_fit_tail(scores))

    def compute_p_values(self, changes: Float64Array) -> Float64Array:
        """Return the probability that noise alone exceeds each word's element of `changes`."""
        scores = (_transform_changes(changes) - self.locations) / self.scales
        probabilities = np.interp(scores, self.scores, self.tail_probabilities, left=1)
        probabilities *= np.exp(-np.maximum(scores - self.scores[-1], 0) / self.tail_scale)
        return np.where(changes > _MIN_THRESHOLD, np.minimum(_SAFETY_FACTOR * probabilities, 1), 1)

    def compute_thresholds(self) -> Float64Array:
        """Return the change at which each word's p-value is `SIGNIFICANCE_LEVEL`."""
        probability = SIGNIFICANCE_LEVEL / _SAFETY_FACTOR
        score = np.interp(probability, self.tail_probabilities[::-1], self.scores[::-1])
        fractions = expit(self.locations + self.scales * score)
        thresholds: Float64Array = (1 + _LOWER_OFFSET + _UPPER_OFFSET) * fractions - _LOWER_OFFSET
        return thresholds.clip(_MIN_THRESHOLD, 1)


def compute_control_count(word_count: int, *, has_corpus: bool) -> int:
    """Return the number of controls to train. Fewer words need more, and a corpus is costly."""
    minimum, maximum = _CORPUS_CONTROL_COUNT_RANGE if has_corpus else _FUSION_CONTROL_COUNT_RANGE
    return min(max(math.ceil(_TARGET_CHANGE_COUNT / word_count), minimum), maximum)


def compute_noise_columns(
    changes: Float64Array, models: Sequence[NoiseModel]
) -> dict[str, NDArray[Any]]:
    """Test each word's change against the noisiest of one or more models.

    Parameters
    ----------
    changes
        The change of every compared word, rounded to `CHANGE_DECIMALS`.
    models
        The models of those words.

    Returns
    -------
    dict
        `noise`, `beyond_noise`, `p_value` and `q_value`. A word is `beyond_noise` exactly when its
        change exceeds `noise`, and exactly when `p_value` is below `SIGNIFICANCE_LEVEL`.
    """
    thresholds = np.max([model.compute_thresholds() for model in models], 0).round(CHANGE_DECIMALS)
    is_beyond_noise = changes > thresholds
    p_values = np.max([model.compute_p_values(changes) for model in models], 0)
    # Rounding the threshold must not put a p-value on the other side of the level.
    p_values = np.where(
        is_beyond_noise,
        np.minimum(p_values, np.nextafter(SIGNIFICANCE_LEVEL, 0)),
        np.maximum(p_values, SIGNIFICANCE_LEVEL),
    )
    return {
        "noise": thresholds,
        "beyond_noise": is_beyond_noise,
        "p_value": p_values,
        "q_value": false_discovery_control(p_values),
    }


def _transform_changes(changes: NDArray[np.floating]) -> Float64Array:
    changes = changes.astype(np.float64)
    logits: Float64Array = np.log((changes + _LOWER_OFFSET) / (1 - changes + _UPPER_OFFSET))
    return logits


def _assign_frequency_bands(
    control_counts: Int64Array, counts: Int64Array
) -> tuple[Int64Array, Int64Array]:
    """Band words by their lowest frequency. A band spans an octave and `_MIN_BAND_SIZE` changes."""
    if not counts.shape[1]:
        return np.zeros(len(control_counts), np.int64), np.zeros(len(counts), np.int64)
    edges: list[float] = []
    remaining = np.sort(control_counts.min(1))
    while len(remaining) >= 2 * _MIN_BAND_SIZE:
        edge = min(remaining[-_MIN_BAND_SIZE], remaining[-1] / 2)
        remaining = remaining[remaining < edge]
        if len(remaining) >= _MIN_BAND_SIZE:
            edges.insert(0, edge)
    return np.digitize(control_counts.min(1), edges), np.digitize(counts.min(1), edges)


def _build_design_matrices(
    control_counts: Int64Array, counts: Int64Array
) -> tuple[Float64Array, Float64Array]:
    """Return the intercept, the log frequencies and any squared log ratio of both sets of words."""
    control_logs = np.log1p(control_counts)
    logs = np.concatenate([control_logs, np.log1p(counts)])
    logs = logs.clip(control_logs.min(0), control_logs.max(0)) - control_logs.mean(0)
    design = np.column_stack([np.ones(len(logs)), logs, np.diff(logs) ** 2])
    return design[: len(control_counts)], design[len(control_counts) :]


def _estimate_correlation(
    residuals: Float64Array, other_sums: Float64Array, other_sizes: Int64Array
) -> float | None:
    """Return the correlation between two residuals of one word, or None if no word has two."""
    total_square = other_sizes @ residuals**2
    if not total_square:
        return None
    return float(np.clip(residuals @ other_sums / total_square, 0, _MAX_CORRELATION))


def _predict_residuals(
    correlation: float | None, sums: Float64Array, sizes: Int64Array
) -> tuple[Float64Array, Float64Array]:
    """Predict each word's next residual from the sum of `sizes` others, as a random effect.

    The second result is the standard deviation of the prediction's error, relative to a residual's.
    """
    if correlation is None:
        return _SINGLE_CONTROL_WEIGHT * sums / np.maximum(sizes, 1), np.ones(len(sums))
    weights = correlation / (1 + (sizes - 1) * correlation)
    return weights * sums, np.sqrt(1 - sizes * weights * correlation)


def _fit_tail(scores: Float64Array) -> tuple[Float64Array, Float64Array, float]:
    """Return the empirical distribution of `scores` up to its tail, and the tail's scale."""
    scores = np.sort(scores)
    probabilities = np.arange(len(scores), 0, -1) / (len(scores) + 1)
    tail_count = int(_TAIL_FRACTION * len(scores))
    fit_count = max(tail_count, _MIN_TAIL_FIT_COUNT)
    tail_scale = float(scores[-fit_count:].mean() - scores[-fit_count - 1])
    stop = len(scores) - tail_count
    return scores[:stop], probabilities[:stop], max(tail_scale, _MIN_SCALE)
