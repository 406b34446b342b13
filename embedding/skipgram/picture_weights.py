"""Weight each picture by its agreement with the contexts of its word.

Training pulls a word's vector towards its picture, so agreement with that vector would be
circular. A picture is instead predicted from co-occurrence counts, and from the other pictures.
"""

import numpy as np

from wordstrata.core.arrays import Float32Array, Float64Array, Int64Array, standardise_rows
from wordstrata.core.records import Corpus
from wordstrata.embedding.skipgram.context_vectors import compute_context_vectors, count_contexts
from wordstrata.embedding.skipgram.visual_alignment import (
    MAX_REGRESSION_SAMPLES,
    predict_left_out_pictures,
    split_into_batches,
)

_PRIOR_ODDS = 4  # The odds that a picture shows the sense that the corpus uses.
_STANDARD_ERROR_COUNT = 2
_MIN_DIVISOR = 1e-6


def compute_picture_weights(
    corpus: Corpus, word_indices: Int64Array, pictures: Float32Array
) -> Float32Array:
    """Compute the weight of each picture. It does not depend on a run's seed.

    Parameters
    ----------
    corpus
        The training text.
    word_indices
        The token id of each picture's word, in ascending order.
    pictures
        Shape (picture_count, space_dimensions).

    Returns
    -------
    ndarray
        From 0, for a picture that contradicts its word's contexts, to 1. A weight is 1 unless
        the picture is more probably of another sense, given its agreement and prior odds of 1:4.
    """
    context_counts = count_contexts(corpus, word_indices)
    context_vectors = standardise_rows(compute_context_vectors(context_counts, corpus.counts))
    unit_pictures = standardise_rows(pictures)
    predictions = predict_left_out_pictures(context_vectors, unit_pictures)
    agreements, null_variance = _compute_agreements(predictions, unit_pictures)
    log_ratios = _compute_log_likelihood_ratios(
        agreements, null_variance, corpus.counts[word_indices]
    )
    log_posterior_odds = log_ratios + np.log(_PRIOR_ODDS)
    # The odds are squared because the hinge loss saturates: a weight of 0.4 still moves a word
    # almost as far as a weight of 1.
    weights: Float64Array = np.exp(2 * log_posterior_odds.clip(max=0))
    weights[context_counts.sum(1) == 0] = 1
    return weights.astype(np.float32)


def _compute_agreements(
    predictions: Float32Array, pictures: Float32Array
) -> tuple[Float64Array, float]:
    """Divide each prediction's cosine with its own picture by that with the nearest picture.

    Also return the variance of this ratio for a random picture, whose mean ratio is 0.
    """
    own_scores = (predictions * pictures).sum(1)
    candidates = pictures[:MAX_REGRESSION_SAMPLES]
    batches = split_into_batches(predictions)
    max_scores = np.concatenate([(batch @ candidates.T).max(1) for batch in batches])
    max_scores = np.maximum(max_scores, own_scores).clip(_MIN_DIVISOR)
    score_variances = (predictions @ (pictures.T @ pictures / len(pictures)) * predictions).sum(1)
    null_variance = float((score_variances / max_scores**2).mean())
    return (own_scores / max_scores).astype(np.float64), max(null_variance, _MIN_DIVISOR)


def _compute_log_likelihood_ratios(
    agreements: Float64Array, null_variance: float, word_counts: Int64Array
) -> Float64Array:
    """Return log(N(a; μ, σ²) / N(a; 0, σ²)) for each agreement a.

    μ is the agreement that a linear regression expects at the word's log frequency, less two
    standard errors. With little text or few pictures it tends to 0, as does every result.
    σ² is `null_variance`, or the residual variance of the regression if that is smaller.
    """
    design = np.column_stack([np.ones(len(word_counts)), np.log(word_counts)])
    pseudoinverse = np.linalg.pinv(design, 1e-10)
    standard_errors = np.sqrt(null_variance * (design * pseudoinverse.T).sum(1))
    fitted_agreements = design @ (pseudoinverse @ agreements)
    means = (fitted_agreements - _STANDARD_ERROR_COUNT * standard_errors).clip(0, 1)
    variance = np.clip(np.var(agreements - fitted_agreements), _MIN_DIVISOR, null_variance)
    log_ratios: Float64Array = means * (agreements - means / 2) / variance
    return log_ratios
