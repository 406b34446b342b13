"""Bound the mean correlation with subjects that any model can reach, as rsatoolbox does."""

import math
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from wordstrata.core.arrays import Float64Array
from wordstrata.evaluation.pair_judgements import MIN_SUBJECT_PAIRS, PairJudgements
from wordstrata.evaluation.ranking import Ranking

_STEPS_PER_RANK = 10_000  # Rounding errors of the sums must not break a tie.


def compute_noise_ceiling(judgements: PairJudgements) -> tuple[float | None, float | None]:
    """Correlate each subject with the mean of the subjects' ranks.

    Parameters
    ----------
    judgements
        The judgements. Each pair's ranks are averaged over the subjects who have it.

    Returns
    -------
    lower_bound : float or None
        The mean correlation with the other subjects' mean. None if no two subjects share enough
        pairs.
    upper_bound : float or None
        The mean correlation with the mean of all subjects. None without several subjects.
    """
    if not judgements.scored_subjects:
        return None, None
    pair_count = len(judgements.pairs)
    # Every subject's ranks are scaled to the same range, however many pairs the subject lacks.
    rank_sums, subject_counts = np.zeros((2, pair_count))
    subjects = []
    for selection, ranking in judgements.iter_subjects():
        rank_sums[selection] += ranking.centred_ranks * (pair_count / len(ranking.tie_groups))
        subject_counts[selection] += 1
        subjects.append((selection, ranking.centred_ranks.astype(np.int32), ranking.square_sum))
    mean_ranks = rank_sums / np.maximum(subject_counts, 1)
    pooled_ranking = Ranking.from_values(np.rint(mean_ranks * _STEPS_PER_RANK))
    lower_scores, upper_scores = [], []
    for selection, ranks, square_sum in subjects:
        pooled = pooled_ranking.select_observations(selection)
        norm_product = math.sqrt(pooled.square_sum * square_sum) or math.inf
        upper_scores.append(float(pooled.centred_ranks @ ranks) / norm_product)
        other_counts = subject_counts[selection] - 1
        other_sums = rank_sums[selection] - ranks * (pair_count / len(ranks))
        if not (is_shared := other_counts > 0).all():
            other_sums, other_counts = other_sums[is_shared], other_counts[is_shared]
            if len(other_counts) < MIN_SUBJECT_PAIRS:
                continue
            shared_ranking = Ranking(ranks[is_shared] + len(ranks))
            ranks = shared_ranking.centred_ranks.astype(np.int32)
        lower_scores.append(_correlate_means(other_sums / other_counts, ranks))
    return fmean(lower_scores) if lower_scores else None, fmean(upper_scores)


def _correlate_means(mean_ranks: Float64Array, centred_ranks: NDArray[np.int32]) -> float:
    """Return Spearman's correlation, or 0 for a constant, by one sort and no random access.

    A key holds both values. The 4.5 million pairs of the largest matrix need 37 and 24 bits.
    """
    pair_count = len(centred_ranks)
    rank_bits = (2 * pair_count).bit_length()
    keys = np.rint(mean_ranks * _STEPS_PER_RANK).astype(np.int64)
    keys <<= rank_bits
    keys |= centred_ranks + pair_count
    keys.sort()
    sorted_ranks = (keys & ((1 << rank_bits) - 1)) - float(pair_count)
    keys >>= rank_bits
    tie_bounds = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1], True])
    pooled_ranks = np.repeat(
        tie_bounds[:-1] + tie_bounds[1:] - float(pair_count), np.diff(tie_bounds)
    )
    norm_product = math.sqrt((pooled_ranks @ pooled_ranks) * (sorted_ranks @ sorted_ranks))
    return float(pooled_ranks @ sorted_ranks) / (norm_product or math.inf)
