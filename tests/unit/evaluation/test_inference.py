"""Paired tests, Holm's correction, and the agreement of p-values with their intervals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, ttest_1samp

from wordstrata import InputError
from wordstrata.evaluation.correlation import estimate_spearman
from wordstrata.evaluation.inference import (
    Comparison,
    Estimate,
    StudentT,
    compare_estimates,
    compute_holm_factors,
    validate_resample_count,
)
from wordstrata.evaluation.proportion import estimate_proportion


def estimate_hits(hit_count, word_count=400):
    return estimate_proportion(np.arange(word_count) < hit_count, with_interval=True)


def test_student_t_matches_scipy():
    sample = np.random.default_rng(0).normal(0.5, 1, 12)
    distribution = StudentT(sample.mean(), sample.std(ddof=1) / np.sqrt(12), 11)
    expected = ttest_1samp(sample, 0)
    assert distribution.compute_p_value() == pytest.approx(expected.pvalue)
    assert distribution.compute_interval() == pytest.approx(tuple(expected.confidence_interval()))


def test_compare_estimates_detects_difference_despite_overlapping_intervals():
    pairs = np.column_stack(np.triu_indices(30, 1))
    ratings, noise = np.random.default_rng(0).normal(size=(2, 30))[:, pairs].sum(2)
    estimate, baseline = (
        estimate_spearman(ratings + noise_scale * noise, ratings, pairs, with_interval=True)
        for noise_scale in (1.0, 1.3)
    )
    assert estimate.compute_interval()[0] < baseline.score
    [result] = compare_estimates([(estimate, baseline)])
    assert 0 < result.difference_low < result.difference < result.difference_high
    assert result.difference_p == result.difference_p_uncorrected < 0.01


def test_compare_estimates_with_itself_has_p_value_one():
    assert compare_estimates([(estimate_hits(200), estimate_hits(200))])[0].difference_p == 1


def test_compare_estimates_without_score_or_interval_omits_what_is_undefined():
    pairs = [(estimate_hits(200), Estimate(score=None)), (estimate_hits(200), Estimate(score=0.25))]
    assert compare_estimates(pairs) == [Comparison(), Comparison(difference=0.25)]


def test_compute_holm_factors_matches_worked_example():
    p_values = np.array([0.04, 0.01, 0.03, 0.005])
    assert p_values * compute_holm_factors(p_values) == pytest.approx([0.06, 0.03, 0.06, 0.02])


@given(st.lists(st.integers(185, 215), min_size=1, max_size=6))
def test_compare_estimates_with_several_pairs_has_intervals_that_agree_with_p_values(hit_counts):
    pairs = [(estimate_hits(hit_count), estimate_hits(200)) for hit_count in hit_counts]
    results = compare_estimates(pairs)
    for result in results:
        assert (result.difference_low <= 0 <= result.difference_high) == (
            result.difference_p >= 0.05
        )
        assert result.difference_low <= result.difference <= result.difference_high
    smallest = min(results, key=lambda result: result.difference_p_uncorrected)
    assert smallest.difference_p == pytest.approx(
        min(1, len(pairs) * smallest.difference_p_uncorrected)
    )


@pytest.mark.parametrize("hit_count", [0, 1, 200, 400])
def test_estimate_proportion_matches_exact_binomial_interval(hit_count):
    expected = tuple(binomtest(hit_count, 400).proportion_ci())
    assert estimate_hits(hit_count).compute_interval() == pytest.approx(expected)


def test_estimate_proportion_with_few_words_explains_missing_interval():
    estimate = estimate_hits(2, word_count=8)
    assert (estimate.score, estimate.compute_interval()) == (0.25, (None, None))
    assert "at least 20 words, but 8" in estimate.note


@pytest.mark.parametrize("resamples", [0, 100, np.int64(100_000)])
def test_validate_resample_count_in_range_returns_builtin_integer(resamples):
    result = validate_resample_count(resamples)
    assert (result, type(result)) == (resamples, int)


@pytest.mark.parametrize("resamples", [-1, 99, 100_001, 0.0, 100.5, "100"])
def test_validate_resample_count_with_invalid_value_raises(resamples):
    with pytest.raises(InputError, match=f"`resamples`.*not {resamples!r}"):
        validate_resample_count(resamples)
