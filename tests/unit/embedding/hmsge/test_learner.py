"""HM-SGE, trained on arrays."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA

from support.in_memory import build_inputs, fit_contents, fit_graphs, remove_rows
from support.reference_fusion import standardise_rows
from support.samples import compute_cluster_auc, compute_cosines
from support.synthetic import CLUSTER_SIZE, make_clustered_features
from wordstrata import HMSGE, Smooth


def fit_joint_vectors(features):
    return fit_graphs(build_inputs(features))["joint"].vectors


@pytest.mark.parametrize("method", [HMSGE(), HMSGE.paper()], ids=["fast", "paper"])
def test_fit_with_either_preset_separates_clusters_better_than_each_input(method):
    features = make_clustered_features(240, 24)
    joint_vectors = fit_graphs(build_inputs(features), method)["joint"].vectors
    assert compute_cluster_auc(joint_vectors) > max(map(compute_cluster_auc, features.values()))


def test_fit_with_second_modality_improves_each_modality_graph():
    inputs = build_inputs(make_clustered_features(240, 24))
    coupled_graphs = fit_graphs(inputs)
    for name, modality in inputs.items():
        uncoupled_auc = compute_cluster_auc(fit_graphs({name: modality})[name].vectors)
        assert compute_cluster_auc(coupled_graphs[name].vectors) > uncoupled_auc


def test_fit_with_a_noise_modality_separates_clusters_as_well_as_the_smooth_baseline():
    text = make_clustered_features(480, 24)["text"]
    noise = np.random.default_rng(0).standard_normal((480, 96), np.float32)
    inputs = build_inputs({"text": text, "noise": noise})
    default_auc, smooth_auc = (
        compute_cluster_auc(fit_graphs(inputs, method)["joint"].vectors)
        for method in (HMSGE(), Smooth())
    )
    assert default_auc > smooth_auc - 0.005


def test_fit_with_equal_inputs_depends_only_on_the_seed():
    inputs = build_inputs(make_clustered_features(300, 24))
    graph, same_seed, other_seed = (fit_graphs(inputs, seed=seed)["joint"] for seed in (1, 1, 2))
    assert graph.compute_hash() == same_seed.compute_hash() != other_seed.compute_hash()
    assert np.array_equal(graph.edges.weights, same_seed.edges.weights)
    assert np.array_equal(graph.communities, same_seed.communities)


def test_fit_with_one_or_two_threads_gives_close_vectors(run_with_threads):
    inputs = build_inputs(make_clustered_features(500))
    results = [
        run_with_threads(thread_count, lambda: fit_graphs(inputs)["joint"].vectors)
        for thread_count in (1, 2)
    ]
    np.testing.assert_allclose(*results, atol=1e-4)


@settings(max_examples=12)
@given(st.integers(3, 140), st.lists(st.integers(2, 70), min_size=1, max_size=4))
def test_fit_with_any_shape_returns_unit_vectors_exact_edges_and_finite_loss(word_count, sizes):
    rng = np.random.default_rng(word_count)
    features = {
        f"m{index}": rng.standard_normal((word_count, size), np.float32)
        for index, size in enumerate(sizes)
    }
    contents = fit_contents(build_inputs(features))
    assert contents["joint"].graph.vectors.shape == (word_count, 128 * len(sizes))
    for content in contents.values():
        graph = content.graph
        np.testing.assert_allclose(np.linalg.norm(graph.vectors, axis=1), 1, atol=1e-5)
        expected = -np.sort(-compute_cosines(graph.vectors))[:, : min(10, word_count - 1)]
        np.testing.assert_allclose(graph.edges.cosines, expected, atol=1e-5)
        np.testing.assert_allclose(graph.edges.weights.sum(1), 1, atol=1e-5)
        assert np.isfinite(content.metrics["loss"])


def test_fit_with_missing_visual_vectors_infers_them_within_their_clusters():
    missing_indices = np.arange(0, 240, CLUSTER_SIZE)
    inputs = build_inputs(make_clustered_features(240, 96))
    graphs = fit_graphs(remove_rows(inputs, "visual", missing_indices))
    assert np.flatnonzero(graphs["visual"].inferred).tolist() == missing_indices.tolist()
    assert not graphs["text"].inferred.any()
    neighbour_clusters = graphs["visual"].edges.targets[missing_indices] // CLUSTER_SIZE
    assert (neighbour_clusters == missing_indices[:, None] // CLUSTER_SIZE).mean() > 0.9


def test_fit_with_rescaled_input_vectors_gives_the_same_result():
    features = make_clustered_features(60, 20)
    scales = 2.0 ** np.arange(-30, 30, dtype=np.float32)[:, None]
    vectors = fit_joint_vectors(features | {"text": features["text"] * scales})
    np.testing.assert_allclose(vectors, fit_joint_vectors(features), atol=1e-4)


def test_fit_with_more_steps_lowers_the_loss():
    inputs = build_inputs(make_clustered_features(60, 20))

    def compute_loss(step_count):
        method = HMSGE(first_steps=step_count, iterations=0, joint_iterations=0, block=None)
        return fit_contents(inputs, method)["text"].metrics["loss"]

    assert compute_loss(1) > compute_loss(10) > compute_loss(100)


def test_fit_with_only_layer_1_returns_the_concatenation_as_joint_graph():
    graphs = fit_graphs(build_inputs(make_clustered_features(60, 20)), HMSGE(layer=1, balance=0))
    expected = standardise_rows(np.hstack([graphs[name].vectors for name in ("text", "visual")]))
    np.testing.assert_allclose(graphs["joint"].vectors, expected, atol=1e-5)


def test_fit_with_only_layer_2_starts_from_principal_components():
    features = make_clustered_features(120, 20)
    graphs = fit_graphs(build_inputs(features), HMSGE(layer=2, dimensions=8, whitening=0))
    text_vectors = graphs["text"].vectors
    expected = standardise_rows(PCA(8).fit_transform(standardise_rows(features["text"])))
    np.testing.assert_allclose(compute_cosines(text_vectors), compute_cosines(expected), atol=0.02)
    assert compute_cluster_auc(graphs["joint"].vectors) > compute_cluster_auc(text_vectors)
