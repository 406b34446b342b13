"""The regressor's accuracy beside a tuned ridge regression, and its degenerate inputs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score

from wordstrata.regression import inputs, kernel_ridge
from wordstrata.regression.inputs import Predictors
from wordstrata.regression.regressor import Regressor

TRAINING_COUNT = 150


def predict_rest(matrices, targets, training_count=TRAINING_COUNT):
    predictors = Predictors([matrix.astype(np.float32) for matrix in matrices])
    model = Regressor(
        predictors.select_rows(slice(training_count)),
        targets[:training_count].astype(np.float32),
        np.random.default_rng(0),
    )
    return model.predict_features(predictors.select_rows(slice(training_count, None)))[0]


def compute_gain_over_ridge(matrices, targets):
    vectors, expected = np.hstack(matrices), targets[TRAINING_COUNT:]
    standardised = vectors / vectors.std(0)
    ridge_scores = [
        r2_score(
            expected,
            RidgeCV(np.logspace(-3, 5, 17))
            .fit(matrix[:TRAINING_COUNT], targets[:TRAINING_COUNT])
            .predict(matrix[TRAINING_COUNT:]),
        )
        for matrix in (vectors, standardised)
    ]
    return r2_score(expected, predict_rest(matrices, targets)) - max(ridge_scores)


def test_regressor_on_binary_features_of_clusters_beats_ridge_within_range():
    rng = np.random.default_rng(0)
    clusters = rng.integers(12, size=300)
    vectors = rng.normal(size=(12, 30))[clusters] + rng.normal(size=(300, 30))
    targets = (rng.random((12, 40)) < 0.2)[clusters] & (rng.random((300, 40)) < 0.9)
    targets = targets[:, targets.any(0)].astype(float)
    assert compute_gain_over_ridge([vectors], targets) > 0.05
    predictions = predict_rest([vectors], targets)
    assert 0 <= predictions.min() < predictions.max() <= 1


@pytest.mark.parametrize("column_scales", [1, np.geomspace(0.01, 100, 20)])
def test_regressor_on_linear_features_ignores_irrelevant_modality(column_scales):
    rng = np.random.default_rng(0)
    vectors, noise = rng.normal(size=(300, 20)), rng.normal(size=(300, 60))
    targets = vectors @ rng.normal(size=(20, 5)) + 2 * rng.normal(size=(300, 5)) + 100
    assert compute_gain_over_ridge([vectors * column_scales], targets) > -0.005
    assert compute_gain_over_ridge([vectors * column_scales, noise], targets) > 0.05


def test_regressor_on_one_noise_feature_predicts_nearly_its_mean():
    # The sign of a leave-one-out mean reveals the word's value. The correction must not learn it.
    rng = np.random.default_rng(0)
    deviations = [
        predict_rest([rng.normal(size=(200, 20))], rng.normal(size=(200, 1))).std()
        for _ in range(10)
    ]
    assert max(deviations) < 0.2


@pytest.mark.parametrize("max_exact_count", [4_096, 40])
def test_regressor_recovers_noiseless_features_of_any_scale(monkeypatch, max_exact_count):
    monkeypatch.setattr(kernel_ridge, "_MAX_EXACT_WORDS", max_exact_count)
    monkeypatch.setattr(inputs, "_MAX_BLOCK_ROWS", 64)
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(300, 10))
    targets = vectors @ rng.normal(size=(10, 4)) * [1e-6, 1, 1, 1e9]
    predictions = predict_rest([vectors], targets)
    assert r2_score(targets[TRAINING_COUNT:], predictions, multioutput="raw_values").min() > 0.9999


@settings(max_examples=30)
@given(
    word_count=st.integers(3, 12),
    dimensions=st.integers(2, 15),
    level_count=st.integers(1, 3),
    scale=st.sampled_from([1e-10, 1.0, 1e14]),
    seed=st.integers(0, 100),
)
def test_regressor_on_degenerate_inputs_is_finite_and_keeps_constant_feature(
    word_count, dimensions, level_count, scale, seed
):
    rng = np.random.default_rng(seed)
    matrices = scale * rng.integers(1, level_count + 1, (2, word_count + 3, dimensions))
    matrices[1, rng.random(word_count + 3) < 0.7] = 0
    targets = scale * rng.integers(level_count, size=(word_count + 3, 3)).astype(np.float32)
    targets[:, 0] = scale
    predictions = predict_rest(matrices, targets, word_count)
    assert (predictions[:, 0] == targets[0, 0]).all()
    assert 0 <= predictions.min() <= predictions.max() <= 3 * targets.max()
