"""Build judgements from matrices, and score them as `evaluate --rdm` does."""

import numpy as np

from wordstrata.evaluation.pair_judgements import PairJudgements
from wordstrata.evaluation.rsa import add_p_value
from wordstrata.ingest.benchmarks.labelled_array import count_condensed_words


def create_judgements(distances):
    """Return the judgements of a condensed matrix, or of one such row for each subject."""
    stack = np.atleast_2d(distances)
    pairs = np.column_stack(np.triu_indices(count_condensed_words(stack.shape[1]), 1))
    is_judged = np.isfinite(stack).any(0)
    pairs, stack = pairs[is_judged], stack[:, is_judged]
    orders = [np.where(np.isnan(row), -1, np.unique(row, return_inverse=True)[1]) for row in stack]
    subject_orders = np.array(orders, np.int32) if len(stack) > 1 else None
    return PairJudgements(pairs, np.nanmean(stack, 0), True, subject_orders)


def score_matrix(vectors, judgements, resample_count=100):
    """Return the estimate of `rsa_spearman`, with its p-value."""
    predictions = judgements.rank_cosines(vectors)
    estimate = judgements.correlate_predictions(predictions, with_interval=resample_count > 0)
    return add_p_value(estimate, vectors, judgements, resample_count)
