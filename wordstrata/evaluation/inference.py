"""Confidence intervals, paired tests and Holm's correction.

A p-value and its interval come from one distribution, so the p-value is below 0.05 exactly when
the interval excludes 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from wordstrata.core.errors import InputError
from wordstrata.core.validation import validate_integer

SIGNIFICANCE_LEVEL = 0.05

MIN_INTERVAL_WORDS = 20
"""The smallest number of words for which benchmarks/calibration.py checks the intervals."""

_MIN_RESAMPLE_COUNT = 100
_MAX_RESAMPLE_COUNT = 100_000


@dataclass(frozen=True)
class StudentT:
    """The sampling distribution of an estimate: a shifted and scaled t distribution.

    Attributes
    ----------
    centre
        The estimate.
    standard_error
        The scale, which is positive.
    degrees_of_freedom
        Infinite for a normal distribution.
    """

    centre: float
    standard_error: float
    degrees_of_freedom: float

    def compute_interval(self, error_rate: float = SIGNIFICANCE_LEVEL) -> tuple[float, float]:
        """Return the two-sided interval with the confidence level `1 - error_rate`."""
        half_width = -self.standard_error * float(stdtrit(self.degrees_of_freedom, error_rate / 2))
        return self.centre - half_width, self.centre + half_width

    def compute_p_value(self) -> float:
        """Return the two-sided p-value of the hypothesis that the true value is 0."""
        return 2 * float(stdtr(self.degrees_of_freedom, -abs(self.centre) / self.standard_error))


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate:
    """A score without an interval. Each subclass adds a model of the score's sampling error.

    Attributes
    ----------
    score
        The observed score, or None if it is undefined.
    note
        Why the score or its interval is missing. None if no interval was requested.
    p_value
        The two-sided p-value of a zero score, if that was tested.
    subject_scores
        If `score` is a mean over subjects, the score of each. It is None for an unscored subject.
    """

    score: float | None
    note: str | None = None
    p_value: float | None = None
    subject_scores: list[float | None] | None = None

    def compute_interval(self) -> tuple[float, float] | tuple[None, None]:
        """Return the 95% confidence interval of the score, or two Nones if there is none."""
        return None, None

    def model_difference(self, baseline: Self) -> StudentT | None:
        """Return the distribution of this score minus that of `baseline` on the same items."""
        return None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The paired comparison of two scores. The field names are columns of `evaluate`.

    Attributes
    ----------
    difference
        The score minus the baseline's, or None if either is undefined.
    difference_low, difference_high
        The interval of the difference. It is widened by the same correction as `difference_p`.
    difference_p
        The two-sided p-value of a zero difference, after Holm's correction.
    difference_p_uncorrected
        The p-value before that correction.
    """

    difference: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None
    difference_p: float | None = None
    difference_p_uncorrected: float | None = None


def compare_estimates(pairs: Sequence[tuple[Estimate, Estimate]]) -> list[Comparison]:
    """Run a paired test on each of several pairs of scores, and control the family-wise error rate.

    Parameters
    ----------
    pairs
        An estimate and its baseline, which has the same metric and items.

    Returns
    -------
    list of Comparison
        One for each of `pairs`. If Holm's correction multiplies a p-value by c, its interval
        has the confidence level 1 - 0.05 / c, so that the two still agree.
    """
    distributions = [
        estimate.model_difference(baseline) if type(estimate) is type(baseline) else None
        for estimate, baseline in pairs
    ]
    p_values = [distribution.compute_p_value() for distribution in distributions if distribution]
    corrections = iter(zip(p_values, compute_holm_factors(p_values), strict=True))
    comparisons = []
    for (estimate, baseline), distribution in zip(pairs, distributions, strict=True):
        if estimate.score is None or baseline.score is None:
            comparisons.append(Comparison())
        elif distribution is None:
            comparisons.append(Comparison(difference=estimate.score - baseline.score))
        else:
            p_value, factor = next(corrections)
            low, high = distribution.compute_interval(SIGNIFICANCE_LEVEL / factor)
            comparisons.append(
                Comparison(
                    difference=estimate.score - baseline.score,
                    difference_low=low,
                    difference_high=high,
                    difference_p=min(1.0, factor * p_value),
                    difference_p_uncorrected=p_value,
                )
            )
    return comparisons


def compute_holm_factors(p_values: Sequence[float]) -> list[float]:
    """Return the factor by which Holm's step-down procedure multiplies each of `p_values`."""
    order = np.argsort(p_values, kind="stable")
    sorted_p_values = np.maximum(p_values, np.finfo(float).tiny)[order]
    adjusted = np.maximum.accumulate(sorted_p_values * np.arange(len(order), 0, -1))
    factors: list[float] = (adjusted / sorted_p_values)[np.argsort(order)].tolist()
    return factors


def describe_small_sample(word_count: int) -> str | None:
    """Return why `word_count` words are too few for an interval, or None if they suffice."""
    if word_count >= MIN_INTERVAL_WORDS:
        return None
    return f"An interval needs at least {MIN_INTERVAL_WORDS} words, but {word_count} are scored."


def validate_resample_count(resamples: int) -> int:
    """Return `resamples` as an int. Raise InputError unless it is 0, or from 100 to 100,000."""
    try:
        minimum = 0 if resamples == 0 else _MIN_RESAMPLE_COUNT
        return validate_integer("resamples", resamples, minimum, _MAX_RESAMPLE_COUNT)
    except InputError:
        raise InputError(
            f"`resamples` (--resamples) must be 0, or from {_MIN_RESAMPLE_COUNT:,} to "
            f"{_MAX_RESAMPLE_COUNT:,}, not {resamples!r}."
        ) from None
