"""Spearman's correlation, and its standard error under dependence through shared words."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from wordstrata.evaluation.correlation import estimate_spearman, score_pair_ratings

WORD_COUNT = 30
ALL_PAIRS = np.column_stack(np.triu_indices(WORD_COUNT, 1))

# The cosine of row 0 with each later row is higher than with the one before.
ANGLES = np.array([0, 1.2, 0.9, 0.6, 0.3])
VECTORS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
FIRST_WORD_PAIRS = np.array([[0, 1], [0, 2], [0, 3], [0, 4]])


def estimate_random_scores(pairs, repeat_count=1):
    """Correlate two related random variables, with each observation repeated."""
    signal, noise = np.random.default_rng(0).normal(size=(2, len(pairs)))
    arrays = (np.repeat(array, repeat_count, 0) for array in (signal + noise, signal, pairs))
    return estimate_spearman(*arrays, with_interval=True)


def test_score_pair_ratings_with_tied_ratings_uses_average_ranks():
    ratings = np.array([1.0, 3, 3, 5])
    estimate = score_pair_ratings(VECTORS, FIRST_WORD_PAIRS, ratings, with_interval=False)
    assert estimate.score == pytest.approx(np.corrcoef([1, 2, 3, 4], [1, 2.5, 2.5, 4])[0, 1])


def test_score_pair_ratings_ignores_vector_norms():
    vectors = VECTORS * np.c_[[1, 100, 10, 1, 0.1]]
    estimate = score_pair_ratings(vectors, FIRST_WORD_PAIRS, np.arange(4.0), with_interval=False)
    assert estimate.score == pytest.approx(1)


def test_score_pair_ratings_with_constant_ratings_is_undefined():
    estimate = score_pair_ratings(VECTORS, FIRST_WORD_PAIRS, np.ones(4), with_interval=True)
    assert (estimate.score, estimate.compute_interval()) == (None, (None, None))
    assert "all ratings are equal" in estimate.note


@given(st.integers(0, 1_000), st.integers(0, len(ALL_PAIRS) - 1))
def test_estimate_spearman_influence_equals_finite_difference(seed, index):
    """Each observation is repeated 20 times, so one more copy adds 1/20 to its weight."""
    noise, ratings = np.random.default_rng(seed).integers(6, size=(2, len(ALL_PAIRS))).astype(float)
    predictions = ratings + noise
    estimate = estimate_spearman(predictions, ratings, ALL_PAIRS, with_interval=True)
    repeats = 20 + (np.arange(len(ratings)) == index)
    perturbed_score = spearmanr(predictions.repeat(repeats), ratings.repeat(repeats)).statistic
    assert estimate.score == pytest.approx(spearmanr(predictions, ratings).statistic)
    expected_influence = 20 * (perturbed_score - estimate.score)
    influence = estimate.error.influences[index]
    assert influence == pytest.approx(expected_influence, rel=0.01, abs=1e-6)


def test_estimate_spearman_with_word_level_errors_has_nominal_coverage():
    """An interval that treats pairs as independent would cover in about half of the trials."""
    rng = np.random.default_rng(0)

    def run_trial():
        predictions, ratings = rng.normal(size=(2, WORD_COUNT))[:, ALL_PAIRS].sum(2)
        estimate = estimate_spearman(predictions, ratings, ALL_PAIRS, with_interval=True)
        low, high = estimate.compute_interval()
        return low < 0 < high

    assert np.mean([run_trial() for _ in range(500)]) >= 0.94


def test_estimate_spearman_with_repeated_pairs_does_not_narrow_interval():
    expected = estimate_random_scores(ALL_PAIRS).compute_interval()
    interval = estimate_random_scores(ALL_PAIRS, repeat_count=3).compute_interval()
    assert interval == pytest.approx(expected, abs=1e-3)


def test_estimate_spearman_with_perfect_correlation_has_interval_below_one():
    values = np.arange(len(ALL_PAIRS), dtype=float)
    low, high = estimate_spearman(values, values, ALL_PAIRS, with_interval=True).compute_interval()
    assert 0.9 < low < high == 1


@pytest.mark.parametrize(
    ("pairs", "reason"),
    [
        (np.arange(14).reshape(7, 2), "at least 20 words, but 14"),
        (np.arange(24).reshape(12, 2), "12 distinct pairs"),
        (np.column_stack([np.zeros(99, int), np.arange(1, 100)]), "a few words are in most"),
    ],
)
def test_estimate_spearman_with_too_little_data_explains_missing_interval(pairs, reason):
    estimate = estimate_random_scores(pairs)
    assert estimate.score > 0
    assert estimate.compute_interval() == (None, None)
    assert reason in estimate.note
