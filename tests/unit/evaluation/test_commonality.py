"""The partition of variance, against regressions in statsmodels."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import rankdata, zscore
from statsmodels.regression.linear_model import OLS

from support.rsa import create_judgements
from wordstrata.evaluation import commonality


def make_problem(predictor_count, subject_count=1, word_count=25):
    rng = np.random.default_rng(predictor_count)
    latent_vectors = rng.normal(size=(word_count, 6))
    copies = latent_vectors + rng.normal(size=(predictor_count + subject_count, word_count, 6))
    stack = np.array([pdist(vectors).round(1) for vectors in copies[predictor_count:]])
    return list(copies[:predictor_count]), stack


def partition_variance(embeddings, stack):
    judgements = create_judgements(stack)
    rankings = list(map(judgements.rank_cosines, embeddings))
    components = commonality.partition_variance(judgements, rankings, with_interval=True)
    return {(kind, indices): estimate for kind, indices, estimate in components}


def compute_r_squared(embeddings, stack, indices):
    columns = [zscore(rankdata(pdist(embeddings[index], "cosine"))) for index in indices]
    responses = zscore(rankdata(stack, axis=1), axis=1).ravel()
    return OLS(responses, np.tile(columns, len(stack)).T).fit().rsquared


@pytest.mark.parametrize("subject_count", [1, 4])
def test_partition_variance_of_two_predictors_matches_statsmodels(subject_count):
    embeddings, stack = make_problem(2, subject_count)
    first, second, both = (
        compute_r_squared(embeddings, stack, indices) for indices in ([0], [1], [0, 1])
    )
    estimates = partition_variance(embeddings, stack)
    assert {key: estimate.score for key, estimate in estimates.items()} == pytest.approx(
        {
            ("unique", (0,)): both - second,
            ("unique", (1,)): both - first,
            ("shared", (0, 1)): first + second - both,
            ("total", (0, 1)): both,
        }
    )
    for estimate in estimates.values():
        low, high = estimate.compute_interval()
        assert low < estimate.score < high


@pytest.mark.parametrize("predictor_count", [3, 4])
def test_partition_variance_components_sum_to_r_squared_of_every_subset(predictor_count):
    embeddings, stack = make_problem(predictor_count)
    estimates = partition_variance(embeddings, stack)
    regions = {
        indices: estimate.score
        for (kind, indices), estimate in estimates.items()
        if kind == "unique" or (kind == "shared" and len(indices) > 1)
    }
    for size in range(1, predictor_count + 1):
        for subset in combinations(range(predictor_count), size):
            total = sum(score for indices, score in regions.items() if set(indices) & set(subset))
            assert total == pytest.approx(compute_r_squared(embeddings, stack, subset))


def test_partition_variance_of_five_predictors_has_one_shared_component_each():
    embeddings, stack = make_problem(5)
    estimates = partition_variance(embeddings, stack)
    assert len(estimates) == 11
    own_variance = estimates["unique", (3,)].score + estimates["shared", (3,)].score
    assert own_variance == pytest.approx(compute_r_squared(embeddings, stack, [3]))


def test_expand_r_squared_matches_finite_differences():
    scores = np.array([0.5, 0.4, 0.2, 0.3, 0.1, 0.6])
    step = 1e-3 * np.random.default_rng(0).normal(size=6)
    value, gradient, curvature = commonality._expand_r_squared(scores, 3, (0, 1, 2))
    higher, lower = (
        commonality._expand_r_squared(scores + sign * step, 3, (0, 1, 2)).value for sign in (1, -1)
    )
    assert (higher - lower) / 2 == pytest.approx(gradient @ step, rel=1e-3)
    assert (higher + lower) / 2 - value == pytest.approx(step @ curvature @ step, rel=1e-3)


def test_partition_variance_of_equal_predictors_has_no_unique_variance():
    [vectors], stack = make_problem(1)
    estimates = partition_variance([vectors, 2 * vectors], stack)
    assert (estimates["unique", (0,)].score, estimates["unique", (0,)].p_value) == (0, None)
    expected = compute_r_squared([vectors], stack, [0])
    assert estimates["shared", (0, 1)].score == pytest.approx(expected)


def test_partition_variance_with_constant_predictor_has_no_scores():
    [vectors], stack = make_problem(1)
    estimates = partition_variance([vectors, np.ones_like(vectors)], stack)
    assert {estimate.score for estimate in estimates.values()} == {None}


def test_partition_variance_with_few_words_has_no_intervals():
    for estimate in partition_variance(*make_problem(2, word_count=10)).values():
        assert estimate.compute_interval() == (None, None)
        assert "at least 20 words" in estimate.note
