"""The imputation and the weighting of input modalities."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from support.in_memory import build_inputs, generate_words, remove_rows
from support.reference_fusion import normalize_rows, standardise_rows
from support.synthetic import make_clustered_features
from wordstrata import InputError
from wordstrata.embedding.preprocessing import compute_modality_weights, prepare_features

CPU = torch.device("cpu")


@pytest.mark.parametrize("dimensions", [10, 80], ids=["more_words", "more_dimensions"])
def test_prepare_features_with_ridge_matches_scikit_learn(dimensions):
    features = make_clustered_features(48, dimensions)
    inputs = remove_rows(build_inputs(features), "visual", np.arange(6))
    prepared = prepare_features(generate_words(48), inputs, CPU, ridge=True)
    text, visual = standardise_rows(features["text"]), standardise_rows(features["visual"][6:])
    expected = Ridge(2, fit_intercept=False).fit(text[6:], visual).predict(text[:6])
    np.testing.assert_allclose(prepared["visual"][:6], normalize_rows(expected), atol=1e-4)


def test_prepare_features_with_ridge_imputes_graph_from_neighbours():
    words = generate_words(48)
    inputs = remove_rows(build_inputs(make_clustered_features(48, 10)), "visual", np.arange(6))
    expected = prepare_features(words, inputs, CPU)["visual"]
    inputs["visual"] = replace(inputs["visual"], is_graph=True)
    assert prepare_features(words, inputs, CPU, ridge=True)["visual"].equal(expected)


def test_prepare_features_with_disjoint_modalities_raises_input_error():
    inputs = remove_rows(build_inputs(make_clustered_features(24, 8)), "text", np.arange(12))
    inputs = remove_rows(inputs, "visual", np.arange(12, 24))
    with pytest.raises(InputError, match="share no word"):
        prepare_features(generate_words(24), inputs, CPU)


def test_prepare_features_with_constant_modality_raises_input_error():
    features = make_clustered_features(24, 8) | {"constant": np.ones((24, 3), np.float32)}
    with pytest.raises(InputError, match="'constant' has zero variance"):
        prepare_features(generate_words(24), build_inputs(features), CPU)


def test_compute_modality_weights_with_smaller_cosine_std_increases_up_to_the_cap():
    stds = {f"d{size}": size**-0.5 for size in (16, 25, 400)}
    expected = {"d16": 1, "d25": 1.25, "d400": 1.5}
    assert compute_modality_weights(stds, 0.5) == pytest.approx(expected)
