"""Representational similarity analysis: the test of a correlation with a dissimilarity matrix."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
lazy from scipy.stats import permutation_test, rankdata

from wordstrata.core.arrays import Float64Array, Int64Array
from wordstrata.evaluation.correlation import CorrelationEstimate, compute_pair_cosines
from wordstrata.evaluation.inference import Estimate, StudentT
from wordstrata.evaluation.pair_judgements import PairJudgements
from wordstrata.evaluation.ranking import Ranking

_MAX_BATCH_VALUE_COUNT = 1_000_000
_STATISTIC_DECIMALS = 12  # The order of summation must not break a tie with the observed value.


def add_p_value(
    estimate: Estimate,
    vectors: NDArray[np.floating],
    judgements: PairJudgements,
    permutation_count: int,
) -> Estimate:
    """Test whether the correlation between cosine distances and a matrix is 0.

    Parameters
    ----------
    estimate
        The result of `judgements.correlate_predictions`.
    vectors
        Shape (word_count, dimensions). They need not be normalised.
    judgements
        The matrix's distinct pairs.
    permutation_count
        The maximum number of permutations, or 0 for no permutation test.

    Returns
    -------
    Estimate
        `estimate`, with a two-sided `p_value` from the same distribution as its interval. Without
        an interval it is that of Mantel's test, or of a t-test over the subjects if that is higher.
    """
    if isinstance(estimate, CorrelationEstimate):
        return replace(estimate, p_value=estimate.compute_p_value())
    if estimate.score is None or not permutation_count:
        return estimate
    p_value = _run_mantel_test(vectors, judgements, permutation_count)
    scores = np.array([score for score in estimate.subject_scores or () if score is not None])
    if len(scores) and (standard_error := float(scores.std(ddof=1)) / math.sqrt(len(scores))):
        subject_test = StudentT(estimate.score, standard_error, len(scores) - 1)
        p_value = max(p_value, subject_test.compute_p_value())
    return replace(estimate, p_value=p_value)


def _run_mantel_test(
    vectors: NDArray[np.floating], judgements: PairJudgements, permutation_count: int
) -> float:
    """Permute the words, in the same way for every subject, and return the two-sided p-value."""
    word_count, pairs = len(vectors), judgements.pairs
    reference = np.zeros(len(pairs))
    subjects = list(judgements.iter_subjects()) or [(slice(None), judgements.ranking)]
    for selection, ranking in subjects:
        reference[selection] += ranking.centred_ranks / math.sqrt(ranking.square_sum)
    all_pairs = np.column_stack(np.triu_indices(word_count, 1))
    ranks = np.zeros((word_count, word_count))
    cosines = compute_pair_cosines(vectors, all_pairs)
    ranks[*all_pairs.T] = Ranking.from_values(cosines).centred_ranks
    ranks += ranks.T

    def correlate_permuted(permutations: Int64Array, axis: int) -> Float64Array:
        permuted = ranks[permutations[..., pairs[:, 0]], permutations[..., pairs[:, 1]]]
        # With missing pairs, each permutation selects another subset of the cosines.
        if len(pairs) < len(all_pairs):
            permuted = rankdata(permuted, axis=axis) - (len(pairs) + 1) / 2
        norms = np.maximum(np.linalg.norm(permuted, axis=axis), np.finfo(float).tiny)
        statistics: Float64Array = np.abs(permuted @ reference / norms).round(_STATISTIC_DECIMALS)
        return statistics

    test_result = permutation_test(
        (np.arange(word_count),),
        correlate_permuted,
        permutation_type="pairings",
        vectorized=True,
        n_resamples=permutation_count,
        batch=max(1, _MAX_BATCH_VALUE_COUNT // max(len(pairs), word_count)),
        alternative="greater",
        rng=0,
    )
    return float(test_result.pvalue)
