"""The kernel and the ridge regression agree with scikit-learn and with finite differences."""

from functools import partial

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.preprocessing import KernelCenterer

from wordstrata.regression import kernel_ridge, linear
from wordstrata.regression.inputs import Predictors
from wordstrata.regression.kernel import Kernel, compute_weight_loss
from wordstrata.regression.ridge import fit_ridge

PENALTY = 0.3
RNG = np.random.default_rng(0)
VECTORS = RNG.standard_normal((50, 12), np.float32)
TARGETS = np.tanh(VECTORS[:40] @ RNG.standard_normal((12, 3), np.float32))
TARGETS -= TARGETS.mean(0)
TRAINING = Predictors([VECTORS[:40]])


@pytest.fixture(autouse=True)
def fixed_penalty(monkeypatch):
    """Make `PENALTY` the only candidate of every solver."""
    for module in (kernel_ridge, linear):
        monkeypatch.setattr(module, "fit_ridge", partial(fit_ridge, penalties=np.array([PENALTY])))


def fit_model(landmark_count):
    kernel = Kernel(TRAINING.select_rows(slice(landmark_count)), TARGETS[:landmark_count], RNG)
    model, held_out = kernel_ridge.fit_kernel_ridge(kernel, TRAINING, TARGETS, landmark_count)
    return kernel.compute_rows(Predictors([VECTORS]))[0], model, held_out


def predict_with_kernel_ridge(rows, training_indices, test_indices):
    matrix = rows[np.ix_(training_indices, training_indices)].astype(float)
    centerer, mean = KernelCenterer().fit(matrix), TARGETS[training_indices].mean(0)
    reference = KernelRidge(PENALTY, kernel="precomputed")
    reference.fit(centerer.transform(matrix), TARGETS[training_indices] - mean)
    test_rows = rows[np.ix_(test_indices, training_indices)].astype(float)
    return reference.predict(centerer.transform(test_rows)) + mean


@pytest.mark.parametrize("is_cholesky", [False, True])
def test_fit_kernel_ridge_exact_matches_kernel_ridge_and_explicit_leave_one_out(is_cholesky):
    rows, model, held_out = fit_model(40)
    if is_cholesky:
        model, held_out = kernel_ridge.solve_by_cholesky(rows[:40], TARGETS, PENALTY, 40)
    expected = predict_with_kernel_ridge(rows, np.arange(40), np.arange(40, 50))
    assert model.predict_targets(rows[40:]) == pytest.approx(expected, abs=1e-4)
    for index in range(0, 40, 8):
        [expected] = predict_with_kernel_ridge(rows, np.delete(np.arange(40), index), [index])
        assert held_out[index] == pytest.approx(expected, abs=1e-4)


def test_fit_kernel_ridge_with_landmarks_matches_ridge_on_nystroem_features():
    rows, model, held_out = fit_model(10)
    features = np.linalg.solve(np.linalg.cholesky(rows[:10].astype(float)), rows.T).T
    expected = Ridge(PENALTY).fit(features[:40], TARGETS).predict(features[40:])
    assert model.predict_targets(rows[40:]) == pytest.approx(expected, abs=1e-3)
    expected = Ridge(PENALTY).fit(features[1:40], TARGETS[1:]).predict(features[:1])
    assert held_out[:1] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("initial_penalty", [1e-3, 1.0, 10.0])
def test_fit_kernel_ridge_by_cholesky_finds_penalty_with_low_error(monkeypatch, initial_penalty):
    monkeypatch.setattr(kernel_ridge, "MAX_SEARCH_WORDS", 10)
    kernel = Kernel(TRAINING, TARGETS, RNG)
    kernel.penalty, matrix = initial_penalty, kernel.compute_landmark_matrix()
    errors = [
        np.linalg.norm(kernel_ridge.solve_by_cholesky(matrix, TARGETS, penalty, 40)[1] - TARGETS)
        for penalty in np.geomspace(1e-3, 10, 17)
    ]
    held_out = kernel_ridge.fit_kernel_ridge(kernel, TRAINING, TARGETS, 40)[1]
    assert np.linalg.norm(held_out - TARGETS) == pytest.approx(min(errors), rel=0.02)


@pytest.mark.parametrize("word_count", [10, 40])
def test_fit_linear_model_matches_ridge_and_explicit_leave_one_out(word_count):
    targets = TARGETS[:word_count] - TARGETS[:word_count].mean(0)
    predictors = Predictors([VECTORS[:word_count, :5] + 9, VECTORS[:word_count, 5:]])
    model, held_out = linear.fit_linear_model(predictors, targets, word_count)
    design = VECTORS * model.scale
    expected = Ridge(PENALTY).fit(design[:word_count], targets).predict(design[40:])
    new_predictors = Predictors([VECTORS[40:, :5] + 9, VECTORS[40:, 5:]])
    assert model.predict_targets(new_predictors) == pytest.approx(expected, abs=1e-4)
    expected = Ridge(PENALTY).fit(design[1:word_count], targets[1:]).predict(design[:1])
    assert held_out[:1] == pytest.approx(expected, abs=1e-4)


def test_compute_weight_loss_gradient_matches_finite_differences():
    products = VECTORS[:40] @ VECTORS[:40].T / 12
    terms, log_weights, step = np.array([products, products**2]), np.array([0.5, -0.5]), 0.02
    expected = [
        compute_weight_loss(log_weights + offset, terms, TARGETS)[0]
        - compute_weight_loss(log_weights - offset, terms, TARGETS)[0]
        for offset in step * np.eye(2)
    ]
    gradient = compute_weight_loss(log_weights, terms, TARGETS)[1]
    assert gradient == pytest.approx(np.array(expected) / (2 * step), abs=0.01)


def test_compute_rows_is_zero_for_word_without_modality():
    kernel = Kernel(TRAINING, TARGETS, RNG)
    assert not kernel.compute_rows(Predictors([np.zeros((1, 12), np.float32)]))[0].any()
