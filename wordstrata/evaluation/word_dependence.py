"""The standard error of a statistic whose observations are dependent through shared words.

A statistic's error is approximately the sum of its observations' influences u. With R_i the sum of
u over the observations that contain word i, the dyadic cluster-robust variance is Σ R_i² - Σ u²,
where the second term removes each pair's double count. It accounts both for effects of words and
for independent noise in pairs, which a bootstrap over words would count three times.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wordstrata.core.arrays import Float64Array, Int64Array
from wordstrata.core.sorting import compute_dense_ranks
from wordstrata.evaluation.inference import MIN_INTERVAL_WORDS, describe_small_sample

VARIANCE_INFLATION = 1.1
"""In simulations with skewed effects, the uncorrected interval covers only 94%."""

_MAX_DEPENDENT_FRACTION = 0.4


@dataclass(frozen=True, eq=False)
class WordDependence:
    """Which observations share a word. An *item* is a distinct word, or a distinct pair of words.

    Attributes
    ----------
    item_indices
        The item of each observation.
    item_words
        The consecutively numbered words of each item, shape (1 or 2, item_count).
    """

    item_indices: Int64Array
    item_words: Int64Array

    @classmethod
    def from_observations(cls, word_indices: Int64Array) -> Self:
        """Group observations by their words, given with shape (observation_count, 1 or 2)."""
        shape = (int(word_indices.max()) + 1,) * word_indices.shape[1]
        first_words, last_words = word_indices[:, 0], word_indices[:, -1]
        sorted_words = np.minimum(first_words, last_words), np.maximum(first_words, last_words)
        codes = np.ravel_multi_index(sorted_words[: len(shape)], shape)
        item_indices = compute_dense_ranks(codes.astype(np.float64))
        item_codes = np.empty(item_indices.max() + 1, np.int64)
        item_codes[item_indices] = codes
        item_words = np.array(np.unravel_index(item_codes, shape))
        word_numbers = np.cumsum(np.bincount(item_words.ravel()) > 0) - 1
        return cls(item_indices, word_numbers[item_words])

    def describe_insufficiency(self) -> str | None:
        """Return why the observations cannot support an interval, or None if they can."""
        item_count = self.item_words.shape[1]
        if note := describe_small_sample(self._word_count):
            return note
        if item_count < MIN_INTERVAL_WORDS:
            return f"An interval needs more than the {item_count} distinct pairs that are scored."
        if self._dependent_fraction > _MAX_DEPENDENT_FRACTION:
            return "An interval needs independent pairs, but a few words are in most of the pairs."
        return None

    def estimate_standard_error(self, influences: Float64Array) -> tuple[float, float]:
        """Estimate the standard error of a statistic.

        Parameters
        ----------
        influences
            The derivative of the statistic with respect to each observation's weight.

        Returns
        -------
        standard_error : float
            A positive number.
        degrees_of_freedom : float
            Satterthwaite's, which are few if a few words dominate the variance.
        """
        item_influences = np.bincount(self.item_indices, influences)
        squares = item_influences**2
        word_terms = self._sum_by_word(item_influences) ** 2
        if len(self.item_words) == 2:
            word_terms -= self._sum_by_word(squares) / 2
        # The variance is at least that of independent items, and is positive for a perfect score.
        variance = max(word_terms.sum(), squares.sum()) + (0.5 / len(influences)) ** 2
        counts = self._observation_counts
        max_degrees = counts.sum() ** 2 / (counts**2).sum() / 2
        inverse_degrees = len(word_terms) * word_terms.var() / (2 * variance**2)
        # Influences sum to 0, which biases the variance down by about the dependent fraction. It is
        # corrected twice, as the jackknife does.
        variance *= VARIANCE_INFLATION / (1 - self._dependent_fraction) ** 2
        return math.sqrt(variance), 1 / max(inverse_degrees, 1 / max_degrees)

    def sum_influences_by_word(self, influences: Float64Array) -> Float64Array:
        """Return, for each word, the sum of `influences` over the observations that contain it."""
        return self._sum_by_word(np.asarray(np.bincount(self.item_indices, influences), np.float64))

    def _sum_by_word(self, item_values: Float64Array) -> Float64Array:
        word_count = self._word_count
        sums: Float64Array = np.sum(
            [np.bincount(words, item_values, word_count) for words in self.item_words], axis=0
        )
        return sums

    @cached_property
    def _word_count(self) -> int:
        return int(self.item_words.max()) + 1

    @cached_property
    def _observation_counts(self) -> Float64Array:
        """The number of observations that contain each word."""
        return self._sum_by_word(np.bincount(self.item_indices).astype(float))

    @cached_property
    def _dependent_fraction(self) -> float:
        """The probability that two random observations share a word."""
        fractions = np.bincount(self.item_indices) / len(self.item_indices)
        double_count = (len(self.item_words) - 1) * (fractions**2).sum()
        return float((self._sum_by_word(fractions) ** 2).sum() - double_count)
