"""Representational similarity analysis and its p-values."""

from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr, ttest_1samp

from support.rsa import create_judgements, score_matrix
from wordstrata.core.arrays import normalize_rows


def make_unit_vectors(seed, word_count):
    return normalize_rows(np.random.default_rng(seed).normal(size=(word_count, 5)))


def test_correlate_predictions_with_missing_cells_matches_scipy():
    vectors = make_unit_vectors(0, 30)
    dissimilarities = pdist(vectors + make_unit_vectors(1, 30))
    dissimilarities[::7] = np.nan
    estimate = score_matrix(vectors, create_judgements(dissimilarities))
    expected = spearmanr(pdist(vectors, "cosine"), dissimilarities, nan_policy="omit").statistic
    assert estimate.score == pytest.approx(expected)
    assert estimate.p_value < 0.001
    assert 0 < estimate.compute_interval()[0] < estimate.score


def score_unrelated_matrices(word_count, matrix_count):
    vectors = make_unit_vectors(0, word_count)
    matrices = (pdist(make_unit_vectors(1 + index, word_count)) for index in range(matrix_count))
    return [score_matrix(vectors, create_judgements(matrix)) for matrix in matrices]


def test_add_p_value_has_p_value_that_agrees_with_interval():
    estimates = score_unrelated_matrices(30, 200)
    for estimate in estimates:
        low, high = estimate.compute_interval()
        assert (low <= 0 <= high) == (estimate.p_value >= 0.05)
    assert 0 < np.mean([estimate.p_value < 0.05 for estimate in estimates]) <= 0.06


def test_add_p_value_with_small_unrelated_matrices_has_uniform_p_values():
    estimates = score_unrelated_matrices(12, 50)
    assert np.mean([estimate.p_value for estimate in estimates]) == pytest.approx(0.5, abs=0.1)
    assert {estimate.compute_interval() for estimate in estimates} == {(None, None)}


def test_add_p_value_with_small_related_matrix_has_minimal_p_value():
    vectors = make_unit_vectors(0, 12)
    estimate = score_matrix(vectors, create_judgements(pdist(vectors)), 200)
    assert estimate.p_value == pytest.approx(1 / 201)


@pytest.mark.parametrize("missing_indices", [[], [2, 7]])
def test_add_p_value_with_five_words_equals_enumeration(missing_indices):
    vectors, distances = make_unit_vectors(0, 5), pdist(make_unit_vectors(3, 5)).round(1)
    distances[missing_indices] = np.nan
    is_judged = np.isfinite(distances)
    scores = [
        abs(spearmanr(pdist(vectors[list(order)])[is_judged], distances[is_judged]).statistic)
        for order in permutations(range(5))
    ]
    estimate = score_matrix(vectors, create_judgements(distances), 1_000)
    assert estimate.p_value == pytest.approx(np.mean(np.array(scores) >= scores[0] - 1e-9))


def test_add_p_value_with_small_stack_is_at_least_that_of_subjects():
    vectors = make_unit_vectors(0, 12)
    stack = [pdist(vectors), pdist(vectors), pdist(make_unit_vectors(1, 12))]
    estimate = score_matrix(vectors, create_judgements(stack))
    assert estimate.p_value == pytest.approx(ttest_1samp(estimate.subject_scores, 0).pvalue)
