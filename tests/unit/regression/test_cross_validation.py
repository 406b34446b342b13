"""Cross-validated scores match scikit-learn, leak nothing, and give calibrated standard errors."""

import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.metrics.pairwise import paired_cosine_distances

from wordstrata.regression.cross_validation import RatedWords, assign_folds, cross_validate
from wordstrata.regression.inputs import Predictors
from wordstrata.regression.scores import Moments
from wordstrata.regression.uncertainty import ErrorModel


def build_rated_words(matrices, targets, words=None):
    words = words or [f"w{index}" for index in range(len(targets))]
    predictors = Predictors([matrix.astype(np.float32) for matrix in matrices])
    return RatedWords.from_words(words, predictors, targets.astype(np.float32))


@pytest.fixture(scope="module")
def linear_data():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(1_080, 8))
    targets = vectors @ rng.normal(size=(8, 6)) + rng.normal(size=(1_080, 6)) * np.arange(1, 7)
    rated = build_rated_words([vectors[:80]], targets[:80] + 50)
    return vectors, targets + 50, rated, cross_validate(rated, np.random.default_rng(0))


def test_cross_validate_scores_match_reference_implementations(linear_data):
    *_, rated, validation = linear_data
    observed, predicted = rated.targets[validation.indices], validation.predictions
    observed, predicted = observed.astype(float), predicted.astype(float)
    scores = validation.moments.compute_feature_scores()
    summary = validation.moments.compute_mean_scores()
    assert scores["correlation"] == pytest.approx(pearsonr(observed, predicted).statistic)
    assert scores["r2"] == pytest.approx(r2_score(observed, predicted, multioutput="raw_values"))
    assert scores["rmse"] == pytest.approx(
        root_mean_squared_error(observed, predicted, multioutput="raw_values")
    )
    assert summary["cosine"] == pytest.approx(
        1 - paired_cosine_distances(observed, predicted).mean()
    )


def test_compute_mean_scores_one_feature_has_no_cosine(linear_data):
    moments = linear_data[-1].moments
    scores = Moments(moments.feature_means[:, :1], 1.0).compute_mean_scores()
    assert np.isnan(scores["cosine"])
    assert scores["r2"] == moments.compute_feature_scores()["r2"][0]


def test_estimate_errors_covers_95_percent_of_new_words(linear_data):
    vectors, targets, rated, validation = linear_data
    regressor = rated.fit_regressor(np.arange(80), np.random.default_rng(0))
    result = regressor.predict_features(Predictors([vectors[80:].astype(np.float32)]))
    is_covered = abs(result[0] - targets[80:]) <= 1.96 * validation.error_model.estimate_errors(
        *result
    )
    assert is_covered.mean() == pytest.approx(0.95, abs=0.02)
    assert validation.moments.compute_mean_scores()["coverage"] == pytest.approx(0.95, abs=0.02)


def test_error_model_recovers_bernoulli_deviation_and_effect_of_similarity():
    rng = np.random.default_rng(0)
    probabilities = rng.random((2_000, 10), np.float32)
    similarities = rng.random(2_000, np.float32)
    targets = (rng.random((2_000, 10)) < probabilities).astype(np.float32)
    errors = ErrorModel(probabilities, similarities, targets).estimate_errors(
        probabilities, similarities
    )
    assert abs(errors - np.sqrt(probabilities * (1 - probabilities))).mean() < 0.02
    deviations = np.exp(-similarities)[:, None] * np.ones(10, np.float32)
    targets = probabilities + deviations * rng.standard_normal((2_000, 10), np.float32)
    errors = ErrorModel(probabilities, similarities, targets).estimate_errors(
        probabilities, similarities
    )
    assert errors == pytest.approx(deviations, rel=0.15)


def test_cross_validate_is_unaffected_by_targets_of_held_out_fold(linear_data):
    vectors, _, rated, validation = linear_data
    is_held_out = assign_folds(rated, np.random.default_rng(0)) == 0
    changed = build_rated_words([vectors[:80]], rated.targets + 1e3 * is_held_out[:, None])
    predictions = cross_validate(changed, np.random.default_rng(0)).predictions
    rows = is_held_out[validation.indices]
    assert np.array_equal(predictions[rows], validation.predictions[rows])


@pytest.mark.parametrize("is_sense", [False, True])
def test_cross_validate_with_twin_words_finds_no_signal_in_noise(is_sense):
    rng = np.random.default_rng(0)
    vectors, targets = (np.tile(rng.normal(size=(30, size)), (2, 1)) for size in (40, 10))
    words = [f"w{index % 30}_({index})" for index in range(60)] if is_sense else None
    vectors += is_sense * 0.01 * rng.normal(size=vectors.shape)
    validation = cross_validate(build_rated_words([vectors], targets, words), rng)
    assert validation.moments.compute_mean_scores()["r2"] < 0


def test_cross_validate_scores_only_words_with_every_predictor():
    rng = np.random.default_rng(0)
    matrices, targets = rng.normal(size=(2, 20, 4)), rng.normal(size=(20, 2))
    matrices[1, :8], targets[:, 1] = 0, 3
    validation = cross_validate(build_rated_words(matrices, targets), rng)
    assert sorted(validation.indices) == list(range(8, 20))
    scores = validation.moments.compute_feature_scores()
    assert np.isnan([scores["correlation"][1], scores["r2"][1]]).all()
    assert validation.moments.compute_mean_scores()["r2"] == scores["r2"][0]


def test_from_mixture_equals_scores_of_pooled_words():
    rng = np.random.default_rng(0)
    targets, noise = rng.standard_normal((2, 30, 3), np.float32)
    predictions, similarities = targets + noise, np.zeros(30, np.float32)
    error_model = ErrorModel(predictions, similarities, targets)
    first, second, pooled = (
        Moments.from_predictions(predictions[rows], similarities[rows], targets[rows], error_model)
        for rows in (slice(10), slice(10, 30), slice(30))
    )
    mixture = Moments.from_mixture([first, second], [1, 2])
    assert mixture.compute_mean_scores() == pytest.approx(pooled.compute_mean_scores())
