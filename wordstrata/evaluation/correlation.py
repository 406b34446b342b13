"""Spearman's rank correlation with human ratings of words, or of word pairs."""

import math
from dataclasses import dataclass
from typing import Self, override

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Float64Array, Int64Array, normalize_rows
from wordstrata.evaluation.inference import Estimate, StudentT
from wordstrata.evaluation.ranking import Ranking
from wordstrata.evaluation.sampling_error import SamplingError
from wordstrata.evaluation.word_dependence import WordDependence

COSINE_DECIMALS = 12
"""Cosines are rounded before ranking, so that the order of summation cannot break a tie."""

_PAIR_BATCH_SIZE = 4_096
_MIN_DENSE_PAIR_FRACTION = 0.05  # Above this, one matrix product is faster than the pairs' own.


@dataclass(frozen=True, eq=False, kw_only=True)
class CorrelationEstimate(Estimate):
    """A correlation, whose interval is a t interval of its Fisher transform.

    Attributes
    ----------
    error
        The linear approximation of the correlation's sampling error.
    """

    score: float
    error: SamplingError

    @override
    def compute_interval(self) -> tuple[float, float]:
        low, high = map(math.tanh, self._model_fisher_transform().compute_interval())
        return min(low, self.score), max(high, self.score)

    def compute_p_value(self) -> float:
        """Return the two-sided p-value of a zero correlation."""
        return self._model_fisher_transform().compute_p_value()

    @override
    def model_difference(self, baseline: Self) -> StudentT:
        error = SamplingError.from_weighted_sum([self.error, baseline.error], [1, -1])
        return StudentT(self.score - baseline.score, *error.estimate_standard_error())

    def _model_fisher_transform(self) -> StudentT:
        standard_error, degrees_of_freedom = self.error.estimate_standard_error()
        limit = 1 - 0.5 / len(self.error.influences)  # The transform of ±1 is infinite.
        score = min(max(self.score, -limit), limit)
        return StudentT(math.atanh(score), standard_error / (1 - score**2), degrees_of_freedom)


def score_pair_ratings(
    vectors: NDArray[np.floating], pairs: Int64Array, ratings: Float64Array, *, with_interval: bool
) -> Estimate:
    """Correlate the cosines of word pairs, computed in float64, with their ratings.

    Parameters
    ----------
    vectors
        Shape (word_count, dimensions). They need not be normalised.
    pairs
        The two row indices of each pair, shape (pair_count, 2).
    ratings
        The rating of each pair.
    with_interval
        Whether to model the sampling error.

    Returns
    -------
    Estimate
        Spearman's correlation.
    """
    cosines = compute_pair_cosines(vectors, pairs)
    return estimate_spearman(cosines, ratings, pairs, with_interval=with_interval)


def estimate_spearman(
    predictions: Float64Array,
    ratings: Float64Array,
    word_indices: Int64Array,
    *,
    with_interval: bool,
) -> Estimate:
    """Estimate Spearman's correlation in the population from which the words are a sample.

    Parameters
    ----------
    predictions, ratings
        One value for each observation. Tied values get their average rank.
    word_indices
        The word or the pair of each observation, shape (observation_count, 1 or 2).
    with_interval
        Whether to model the sampling error.

    Returns
    -------
    Estimate
        The correlation. Its score is None if either variable is constant.
    """
    dependence = WordDependence.from_observations(word_indices) if with_interval else None
    return correlate_rankings(
        Ranking.from_values(predictions), Ranking.from_values(ratings), dependence
    )


def correlate_rankings(
    predictions: Ranking, ratings: Ranking, dependence: WordDependence | None
) -> Estimate:
    """Estimate Spearman's correlation of two ranked variables.

    Parameters
    ----------
    predictions, ratings
        The ranks of the same observations.
    dependence
        Which observations share a word, or None for no interval.

    Returns
    -------
    Estimate
        The correlation. Its score is None if either variable is constant.
    """
    if (score := predictions.correlate_ranks(ratings)) is None:
        constant_name = "predictions" if ratings.square_sum else "ratings"
        return Estimate(score=None, note=f"There is no score: all {constant_name} are equal.")
    if dependence is None:
        return Estimate(score=score)
    if note := dependence.describe_insufficiency():
        return Estimate(score=score, note=note)
    influences = predictions.compute_influences(ratings, score)
    return CorrelationEstimate(score=score, error=SamplingError(influences, dependence))


def compute_pair_cosines(vectors: NDArray[np.floating], pairs: Int64Array) -> Float64Array:
    """Compute the cosines of word pairs in float64, rounded to `COSINE_DECIMALS`.

    Parameters
    ----------
    vectors
        Shape (word_count, dimensions). They need not be normalised.
    pairs
        The two row indices of each pair, shape (pair_count, 2).

    Returns
    -------
    ndarray
        The cosine of each pair.
    """
    unit_vectors = normalize_rows(vectors.astype(np.float64))
    if len(pairs) > _MIN_DENSE_PAIR_FRACTION * len(vectors) ** 2:
        cosines: Float64Array = (unit_vectors @ unit_vectors.T)[*pairs.T]
        return cosines.round(COSINE_DECIMALS)
    batch_starts = range(0, len(pairs), _PAIR_BATCH_SIZE)
    batches = (pairs[start : start + _PAIR_BATCH_SIZE].T for start in batch_starts)
    cosine_batches = [
        np.einsum("ij,ij->i", unit_vectors[first_indices], unit_vectors[second_indices])
        for first_indices, second_indices in batches
    ]
    return np.concatenate(cosine_batches).round(COSINE_DECIMALS)
