"""The deterministic baselines, against scikit-learn, snfpy and NumPy."""

import numpy as np
import pytest
from sklearn import cross_decomposition
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

from support.in_memory import build_inputs, fit_graphs
from support.reference_fusion import compute_snfpy_network, concatenate_modalities, standardise_rows
from support.samples import compute_cosines
from support.synthetic import make_clustered_features
from wordstrata import CCA, CTL, SNF, SVD, Concat, Smooth

WORD_COUNT = 120
PAIR_INDICES = np.triu_indices(WORD_COUNT, 1)


@pytest.fixture(scope="module")
def features():
    return make_clustered_features(WORD_COUNT, 16)


def fit_vectors(features, method, graph_name="joint"):
    return fit_graphs(build_inputs(features), method)[graph_name].vectors


def compute_pair_cosines(vectors):
    return compute_cosines(vectors)[PAIR_INDICES]


def test_concat_with_rescaled_modality_weights_modalities_equally(features):
    vectors = fit_vectors(features | {"text": 1_000 * features["text"]}, Concat())
    expected = standardise_rows(concatenate_modalities(features.values()))
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


@pytest.mark.parametrize("dimensions", [16, 200])
def test_svd_with_any_input_size_matches_scikit_learn(dimensions):
    features = make_clustered_features(WORD_COUNT, dimensions)
    components = PCA(8, svd_solver="full").fit_transform(concatenate_modalities(features.values()))
    cosines = compute_pair_cosines(fit_vectors(features, SVD(dimensions=8)))
    np.testing.assert_allclose(
        cosines, compute_pair_cosines(standardise_rows(components)), atol=1e-4
    )


def test_cca_without_shrinkage_matches_scikit_learn(features):
    modalities = [standardise_rows(vectors.astype(float)) for vectors in features.values()]
    reference = cross_decomposition.CCA(4, max_iter=100_000, tol=1e-14)
    variates = np.hstack(reference.fit_transform(*modalities))
    expected = compute_pair_cosines(standardise_rows(variates / variates.std(0)))
    cosines = compute_pair_cosines(fit_vectors(features, CCA(dimensions=4, shrinkage=0)))
    np.testing.assert_allclose(cosines, expected, atol=1e-3)


@pytest.mark.parametrize("modality_count", [2, 3])
def test_snf_at_full_rank_gives_cosines_proportional_to_snfpy(features, modality_count):
    if modality_count == 3:
        features = features | {"audio": make_clustered_features(WORD_COUNT, 16, seed=1)["text"]}
    cosines = compute_pair_cosines(fit_vectors(features, SNF()))
    expected = compute_snfpy_network(features.values())[PAIR_INDICES]
    np.testing.assert_allclose(cosines / cosines.max(), expected / expected.max(), atol=1e-4)


def test_ctl_with_regression_mask_scales_features_by_multiple_correlation(features):
    components = PCA(6).fit_transform(concatenate_modalities(features.values()))
    text = standardise_rows(features["text"])
    mask = [
        LinearRegression().fit(components, column).score(components, column) ** 0.5
        for column in text.T
    ]
    vectors = fit_vectors(features, CTL(dimensions=6, mask="regression"), "text")
    np.testing.assert_allclose(vectors, standardise_rows(text * mask), atol=1e-4)


@pytest.mark.parametrize("dimensions", [16, 100])
def test_smooth_with_defaults_matches_a_dense_implementation(dimensions):
    features = make_clustered_features(WORD_COUNT, dimensions)
    whitened = []
    for vectors in features.values():
        left, singular_values, _ = np.linalg.svd(standardise_rows(vectors), full_matrices=False)
        whitened.append(left * singular_values**0.7)
    concatenation = standardise_rows(concatenate_modalities(whitened))
    adjacency = kneighbors_graph(concatenation, 10, metric="cosine").toarray()
    transitions = normalize(adjacency + adjacency.T, "l1")
    diffused = standardise_rows(transitions @ transitions @ concatenation)
    expected = compute_pair_cosines(standardise_rows(0.55 * concatenation + 0.45 * diffused))
    cosines = compute_pair_cosines(fit_vectors(features, Smooth()))
    np.testing.assert_allclose(cosines, expected, atol=1e-4)
