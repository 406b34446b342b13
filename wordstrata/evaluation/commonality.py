"""Commonality analysis: the variance that predictors explain uniquely, and that they share.

The ranks of the judgements are regressed on the ranks of each subset of the predictors. With r the
predictors' correlations with the judgements, and C those with each other, R² = r'C⁻¹r. Every
component is a signed sum of such R², so its error follows from those of r and C.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple, override

import numpy as np

from wordstrata.core.arrays import Float64Array
from wordstrata.evaluation.correlation import CorrelationEstimate, correlate_rankings
from wordstrata.evaluation.inference import Estimate, StudentT
from wordstrata.evaluation.pair_judgements import PairJudgements
from wordstrata.evaluation.ranking import Ranking
from wordstrata.evaluation.sampling_error import SamplingError
from wordstrata.evaluation.word_dependence import VARIANCE_INFLATION

MAX_PREDICTORS = 8
_MAX_PREDICTORS_WITH_SUBSETS = 4
_COLLINEARITY_TOLERANCE = 1e-10
_MIN_UNIQUE_VARIANCE = 1e-14

type _Subset = tuple[int, ...]


class VarianceComponent(NamedTuple):
    """One part of the explained variance.

    Attributes
    ----------
    kind
        "unique", "shared" or "total".
    predictor_indices
        The predictors that it belongs to. A shared component of a single predictor is all that
        this predictor shares with any other.
    estimate
        The fraction of the variance of the judgements' ranks.
    """

    kind: str
    predictor_indices: _Subset
    estimate: Estimate


@dataclass(frozen=True, eq=False, kw_only=True)
class _IntervalEstimate(Estimate):
    interval: tuple[float, float]

    @override
    def compute_interval(self) -> tuple[float, float]:
        return self.interval


class _Expansion(NamedTuple):
    """A function of the correlations: f(ρ + δ) ≈ value + gradient·δ + δ' curvature δ."""

    value: float
    gradient: Float64Array
    curvature: Float64Array


def partition_variance(
    judgements: PairJudgements, predictors: Sequence[Ranking], *, with_interval: bool
) -> list[VarianceComponent]:
    """Divide the variance that several predictors explain into unique and shared parts.

    Parameters
    ----------
    judgements
        The judgements. Several subjects are fitted with the same regression weights.
    predictors
        From 2 to `MAX_PREDICTORS` results of `judgements.rank_cosines`.
    with_interval
        Whether to compute intervals, and to test the unique components.

    Returns
    -------
    list of VarianceComponent
        The unique components, the shared ones, and the total. A shared one is negative if a
        predictor suppresses another's noise.
    """
    dependence = judgements.dependence if with_interval else None
    correlations = [
        *(
            judgements.correlate_predictions(each, with_interval=with_interval)
            for each in predictors
        ),
        *(correlate_rankings(*pair, dependence) for pair in combinations(predictors, 2)),
    ]
    definitions = list(_define_components(len(predictors)))
    if undefined := [estimate for estimate in correlations if estimate.score is None]:
        return [VarianceComponent(kind, subset, undefined[0]) for kind, subset, _ in definitions]
    scores = np.array([estimate.score for estimate in correlations])
    errors = [each.error for each in correlations if isinstance(each, CorrelationEstimate)]
    subject_count = len(judgements.scored_subjects)
    terms = np.array([error.list_independent_terms(subject_count) for error in errors])

    @cache
    def expand_subset(subset: _Subset) -> _Expansion:
        return _expand_r_squared(scores, len(predictors), subset)

    components = []
    for kind, indices, sign_by_subset in definitions:
        signs = list(sign_by_subset.values())
        value, gradient, curvature = (
            np.tensordot(signs, parts, 1)
            for parts in zip(*map(expand_subset, sign_by_subset), strict=True)
        )
        score = float(value) if kind == "shared" else min(max(float(value), 0.0), 1.0)
        expansion = _Expansion(score, gradient, curvature)
        if not errors:
            estimate = Estimate(score=score, note=correlations[0].note)
        elif kind == "unique":
            estimate = _estimate_unique_variance(expansion, errors)
        else:
            lower_limit = 0.0 if kind == "total" else -1.0
            estimate = _estimate_variance(expansion, errors, terms @ terms.T, lower_limit)
        components.append(VarianceComponent(kind, indices, estimate))
    return components


def _define_components(predictor_count: int) -> Iterator[tuple[str, _Subset, dict[_Subset, int]]]:
    """Yield each component's kind and predictors, and the sign of each subset's R² in its sum."""
    all_indices = tuple(range(predictor_count))

    def exclude_indices(indices: _Subset) -> _Subset:
        return tuple(index for index in all_indices if index not in indices)

    max_size = predictor_count if predictor_count <= _MAX_PREDICTORS_WITH_SUBSETS else 1
    for size in range(1, max_size + 1):
        for indices in combinations(all_indices, size):
            signs = {
                subset: 1 if (size - count) % 2 else -1
                for count in range(size + 1)
                for omitted in combinations(indices, count)
                if (subset := exclude_indices(omitted))
            }
            yield "unique" if size == 1 else "shared", indices, signs
    if predictor_count > 2:
        for index in all_indices:
            yield "shared", (index,), {(index,): 1, exclude_indices((index,)): 1, all_indices: -1}
    yield "total", all_indices, {all_indices: 1}


def _expand_r_squared(scores: Float64Array, predictor_count: int, subset: _Subset) -> _Expansion:
    """Expand the R² of `subset` in `scores`, which lists r and then the upper triangle of C."""
    rows, columns = np.triu_indices(predictor_count, 1)
    matrix = np.eye(predictor_count)
    matrix[rows, columns] = matrix[columns, rows] = scores[predictor_count:]
    inverse, block = np.zeros_like(matrix), np.ix_(subset, subset)
    inverse[block] = np.linalg.pinv(matrix[block], _COLLINEARITY_TOLERANCE, hermitian=True)
    weights = inverse @ scores[:predictor_count]
    # The derivative of r - C·weights, the residual of the normal equations.
    jacobian = np.eye(predictor_count, len(scores))
    pair_indices = np.arange(predictor_count, len(scores))
    jacobian[rows, pair_indices] = -weights[columns]
    jacobian[columns, pair_indices] = -weights[rows]
    return _Expansion(
        float(weights @ scores[:predictor_count]),
        2 * np.r_[weights, -weights[rows] * weights[columns]],
        jacobian.T @ inverse @ jacobian,
    )


def _estimate_unique_variance(expansion: _Expansion, errors: list[SamplingError]) -> Estimate:
    """Square the interval of the semipartial correlation, which is still normal near 0."""
    if expansion.value < _MIN_UNIQUE_VARIANCE:
        return Estimate(
            score=0.0, note="A predictor that adds nothing to the others has no interval."
        )
    root = math.sqrt(expansion.value)
    error = SamplingError.from_weighted_sum(errors, expansion.gradient / (2 * root))
    distribution = StudentT(root, *error.estimate_standard_error())
    low, high = distribution.compute_interval()
    return _IntervalEstimate(
        score=expansion.value,
        interval=(max(low, 0.0) ** 2, min(high, 1.0) ** 2),
        p_value=distribution.compute_p_value(),
    )


def _estimate_variance(
    expansion: _Expansion, errors: list[SamplingError], covariance: Float64Array, lower_limit: float
) -> Estimate:
    """Apply the delta method to the second order, because the gradient vanishes where r does."""
    error = SamplingError.from_weighted_sum(errors, expansion.gradient)
    standard_error, degrees_of_freedom = error.estimate_standard_error()
    product = expansion.curvature @ covariance
    mean_square = float(np.trace(product) ** 2 + 2 * np.trace(product @ product))
    variance = VARIANCE_INFLATION * standard_error**2 + max(mean_square, 0.0)
    distribution = StudentT(expansion.value, math.sqrt(variance), degrees_of_freedom)
    low, high = distribution.compute_interval()
    interval = min(max(low, lower_limit), expansion.value), max(min(high, 1.0), expansion.value)
    return _IntervalEstimate(score=expansion.value, interval=interval)
