"""Zero-shot labelling and retrieval of pictures (the skip-gram paper's §5.2)."""

import numpy as np

from wordstrata.core.arrays import (
    BoolArray,
    Float32Array,
    Int64Array,
    normalize_rows,
    standardise_rows,
)
from wordstrata.evaluation.inference import Estimate
from wordstrata.evaluation.proportion import estimate_proportion

PRECISION_CUTOFFS = (1, 2, 10, 20, 50)
"""The values of k for which the paper reports the precision at k."""

FOLD_COUNT = 5
"""The number of cross-validation folds, and so the minimum number of held-out words."""

# Multiples of the mean eigenvalue, so that they do not depend on the scale of the data.
_RELATIVE_PENALTIES = 10.0 ** np.arange(-3, 2.1, 0.5)


def compute_ranks(
    queries: Float32Array, candidates: Float32Array, true_indices: Int64Array
) -> Int64Array:
    """Rank the true candidate of each query among all candidates, by cosine.

    Parameters
    ----------
    queries
        Shape (query_count, dimensions).
    candidates
        Shape (candidate_count, dimensions).
    true_indices
        The row of `candidates` that is correct for each query.

    Returns
    -------
    ndarray
        One-based ranks. A tied candidate gets the worst rank of the tie.
    """
    scores = queries @ normalize_rows(candidates).T
    true_scores = scores[np.arange(len(true_indices)), true_indices, None]
    ranks: Int64Array = (scores >= true_scores).sum(1)
    return ranks


def compute_ridge_ranks(
    sources: Float32Array, targets: Float32Array, is_held_out: BoolArray, *, fit_on_seen: bool
) -> Int64Array:
    """Rank the target of each held-out row, after mapping its source by ridge regression.

    The held-out rows are split into five folds. Each fold is tested once, while another selects
    the penalty and the remaining three are the training set.

    Parameters
    ----------
    sources, targets
        The two representations of the same words, one row for each word.
    is_held_out
        Whether each row is tested.
    fit_on_seen
        Whether the rows that are not held out are added to every training set.

    Returns
    -------
    ndarray
        For each held-out row, the one-based rank of its target among all `targets`.
    """
    sources, targets = standardise_rows(sources), standardise_rows(targets)
    held_out_indices = np.flatnonzero(is_held_out)
    fold_ids = np.random.default_rng(0).permutation(len(held_out_indices)) % FOLD_COUNT
    eligible_indices = np.flatnonzero(is_held_out | fit_on_seen)
    ranks = np.empty(len(held_out_indices), np.int64)
    for fold_id in range(FOLD_COUNT):
        test_indices = held_out_indices[fold_ids == fold_id]
        validation_indices = held_out_indices[fold_ids == (fold_id + 1) % FOLD_COUNT]
        training_indices = np.setdiff1d(eligible_indices, [*test_indices, *validation_indices])
        coefficients = _fit_ridge(sources, targets, training_indices, validation_indices)
        predictions = sources[test_indices] @ coefficients
        ranks[fold_ids == fold_id] = compute_ranks(predictions, targets, test_indices)
    return ranks


def estimate_precision_at_k(ranks: Int64Array, *, with_interval: bool) -> dict[str, Estimate]:
    """Estimate the fraction of the queries whose true candidate is among the first k.

    Parameters
    ----------
    ranks
        The one-based rank of each query's true candidate.
    with_interval
        Whether to model the sampling error.

    Returns
    -------
    dict
        An estimate named `P@k` for each k in `PRECISION_CUTOFFS`.
    """
    return {
        f"P@{k}": estimate_proportion(ranks <= k, with_interval=with_interval)
        for k in PRECISION_CUTOFFS
    }


def _fit_ridge(
    sources: Float32Array,
    targets: Float32Array,
    training_indices: Int64Array,
    validation_indices: Int64Array,
) -> Float32Array:
    """Return the coefficients whose penalty minimises the mean log rank on the validation rows."""
    left, singular_values, right = np.linalg.svd(sources[training_indices], full_matrices=False)
    projected_targets, eigenvalues = left.T @ targets[training_indices], singular_values**2

    def solve_ridge(relative_penalty: float) -> Float32Array:
        factors = singular_values / (eigenvalues + relative_penalty * eigenvalues.mean())
        coefficients: Float32Array = (right.T * factors) @ projected_targets
        return coefficients

    def compute_validation_loss(coefficients: Float32Array) -> float:
        predictions = sources[validation_indices] @ coefficients
        return float(np.log(compute_ranks(predictions, targets, validation_indices)).mean())

    return min(map(solve_ridge, _RELATIVE_PENALTIES.tolist()), key=compute_validation_loss)
