"""Placing added and changed words in a trained run, compared with training from the beginning."""

from dataclasses import replace

import numpy as np
import pytest

from support.in_memory import build_inputs, fit_contents, generate_words, remove_rows
from support.samples import compute_cosines
from support.synthetic import make_clustered_features
from wordstrata import HMSGE, InputError
from wordstrata.core.constants import EditKind, StartKind
from wordstrata.core.progress import ignore_progress
from wordstrata.core.user_weights import UserWeight, apply_user_weights
from wordstrata.embedding.hmsge.placement import place_vectors
from wordstrata.embedding.loop import run_step
from wordstrata.embedding.registry import create_fusion_learner

METHOD = HMSGE(dimensions=16)
WORD_COUNT = 240
WORDS = generate_words(WORD_COUNT)
FEATURES = make_clustered_features(WORD_COUNT, 24)
ALL_INDICES = np.arange(WORD_COUNT)
NEW_INDICES = ALL_INDICES[5::24]
OLD_INDICES = np.setdiff1d(ALL_INDICES, NEW_INDICES)


def select_inputs(indices, features=FEATURES):
    return build_inputs({name: matrix[indices] for name, matrix in features.items()})


def continue_run(
    contents, start, indices=ALL_INDICES, inputs=None, changed_indices=(), method=METHOD
):
    """Return the contents after a run from `contents` on the words at `indices`."""
    learner = create_fusion_learner(
        method,
        [WORDS[index] for index in indices],
        inputs or select_inputs(indices),
        "cpu",
        start=start,
        changed_words=[WORDS[index] for index in changed_indices],
    )
    for step_index in range(learner.step_count):
        contents = contents | run_step(learner, step_index, contents, 0, ignore_progress)
    return contents


def replace_graph(contents, name, **changes):
    return contents | {
        name: replace(contents[name], graph=replace(contents[name].graph, **changes))
    }


def compute_overlap(contents, expected, name, indices):
    """Return the fraction of their neighbours in `name` that the words at `indices` share."""
    targets, expected_targets = (
        item[name].graph.edges.targets[indices] for item in (contents, expected)
    )
    return (targets[:, :, None] == expected_targets[:, None]).any(2).mean()


@pytest.fixture(scope="module")
def fresh_contents():
    return fit_contents(select_inputs(ALL_INDICES), METHOD)


@pytest.fixture(scope="module")
def subset_contents():
    return continue_run({}, StartKind.INPUTS, OLD_INDICES)


def test_add_words_keeps_existing_vectors_and_agrees_with_a_fresh_run(
    subset_contents, fresh_contents
):
    contents = continue_run(subset_contents, StartKind.NEW_WORDS)
    for name, min_overlap in {"text": 0.8, "visual": 0.8, "joint": 0.9}.items():
        graph, previous = contents[name].graph, subset_contents[name].graph
        assert np.array_equal(graph.vectors[OLD_INDICES], previous.vectors)
        assert np.array_equal(graph.communities[OLD_INDICES], previous.communities)
        assert compute_overlap(contents, fresh_contents, name, NEW_INDICES) >= min_overlap


def test_update_moves_changed_words_to_their_positions_in_a_fresh_run(fresh_contents):
    permutation = ALL_INDICES.copy()
    permutation[NEW_INDICES] = np.roll(NEW_INDICES, 1)
    previous = fit_contents(select_inputs(permutation), METHOD, seed=1)
    contents = continue_run(previous, StartKind.UPDATE, changed_indices=NEW_INDICES)
    assert compute_overlap(previous, fresh_contents, "joint", NEW_INDICES) < 0.2
    assert compute_overlap(contents, fresh_contents, "joint", NEW_INDICES) >= 0.9
    assert np.array_equal(
        contents["text"].graph.vectors[OLD_INDICES], previous["text"].graph.vectors[OLD_INDICES]
    )


def test_update_of_a_word_that_loses_a_modality_infers_it(fresh_contents):
    inputs = remove_rows(select_inputs(ALL_INDICES), "visual", NEW_INDICES)
    contents = continue_run(
        fresh_contents, StartKind.UPDATE, inputs=inputs, changed_indices=NEW_INDICES
    )
    assert np.array_equal(np.flatnonzero(contents["joint"].graph.inferred), NEW_INDICES)
    assert compute_overlap(contents, fit_contents(inputs, METHOD), "joint", NEW_INDICES) >= 0.85


def test_update_refreshes_the_stalest_vectors_within_its_limit(fresh_contents):
    vectors = fresh_contents["joint"].graph.vectors
    stale_vectors, stale_indices = vectors.copy(), np.array([30, 60, 90, 120])
    stale_vectors[stale_indices] += np.array([[0.3], [0.4], [0.5], [0.6]]) * vectors[200]
    stale_vectors /= np.linalg.norm(stale_vectors, axis=1, keepdims=True)
    previous = replace_graph(fresh_contents, "joint", vectors=stale_vectors)
    updated = continue_run(previous, StartKind.UPDATE, changed_indices=[0])["joint"].graph.vectors
    assert np.flatnonzero((updated != stale_vectors).any(1)).tolist() == [0, 60, 90, 120]
    assert np.vecdot(updated, vectors)[[60, 90, 120]].min() > 0.99


@pytest.mark.parametrize("changed_indices", [[0], ALL_INDICES], ids=["placed", "retrained"])
def test_update_applies_edits_and_drops_those_of_removed_words(fresh_contents, changed_indices):
    link, removed_link = (WORDS[0], WORDS[100]), (WORDS[1], WORDS[-1])
    edits = dict.fromkeys([link, removed_link], EditKind.LINK)
    previous = replace_graph(fresh_contents, "joint", edits=edits)
    contents = continue_run(previous, StartKind.UPDATE, ALL_INDICES[:-1], None, changed_indices)
    graph = contents["joint"].graph
    assert (graph.words, graph.edits) == (WORDS[:-1], {link: EditKind.LINK})
    assert 100 in graph.edges.targets[0]


def test_update_of_most_words_agrees_with_a_fresh_run(fresh_contents):
    inputs = select_inputs(ALL_INDICES, make_clustered_features(WORD_COUNT, 30, seed=1))
    contents = continue_run(fresh_contents, StartKind.UPDATE, ALL_INDICES, inputs, ALL_INDICES)
    assert compute_overlap(contents, fit_contents(inputs, METHOD), "joint", ALL_INDICES) >= 0.95


def test_continuation_keeps_the_neighbours_and_axes_of_a_smoothed_graph(fresh_contents):
    # After an update, the graph's axes differ from the principal axes of its inputs.
    vectors = fresh_contents["joint"].graph.vectors * np.resize(np.float32([1, -1]), 32)
    contents = continue_run(
        replace_graph(fresh_contents, "joint", vectors=vectors), StartKind.JOINT
    )
    assert compute_overlap(contents, fresh_contents, "joint", ALL_INDICES) >= 0.97
    assert np.vecdot(contents["joint"].graph.vectors, vectors).min() > 0.99


@pytest.mark.parametrize(
    ("name", "start"), [("joint", StartKind.JOINT), ("text", StartKind.MODALITIES)]
)
def test_continuation_with_a_user_weight_attracts_its_target(fresh_contents, name, start):
    # With alpha of 1, the graph's own edges would otherwise have no weight in layer 1.
    method = replace(METHOD, modality=replace(METHOD.modality, alpha=1))
    graph = fresh_contents[name].graph
    target = graph.edges.targets[0, -1]
    user_weights = {(WORDS[0], WORDS[target]): UserWeight(100.0, 0.0)}
    edges = apply_user_weights(graph.edges, WORDS, user_weights)
    edited = replace_graph(fresh_contents, name, edges=edges, user_weights=user_weights)
    plain_cosine, cosine = (
        compute_cosines(continue_run(item, start, method=method)[name].graph.vectors)[0, target]
        for item in (fresh_contents, edited)
    )
    assert 1 - cosine < 0.9 * (1 - plain_cosine)


@pytest.mark.parametrize("smoothing", [0, METHOD.smoothing])
@pytest.mark.parametrize("joint_iterations", [1, 2])
def test_uses_edge_weights_is_true_only_if_a_user_weight_lasts(
    fresh_contents, joint_iterations, smoothing
):
    method = replace(METHOD, joint_iterations=joint_iterations, smoothing=smoothing)
    graph, sources = fresh_contents["joint"].graph, ALL_INDICES[::12]
    targets = graph.edges.targets[sources, -1]
    user_weights = {
        (WORDS[source], WORDS[target]): UserWeight(100.0, 0.0)
        for source, target in zip(sources, targets, strict=True)
    }
    edges = apply_user_weights(graph.edges, WORDS, user_weights)
    edited = replace_graph(fresh_contents, "joint", edges=edges, user_weights=user_weights)
    plain_cosines, cosines = (
        compute_cosines(continue_run(item, StartKind.JOINT, method=method)["joint"].graph.vectors)
        for item in (fresh_contents, edited)
    )
    gain = (cosines[sources, targets] - plain_cosines[sources, targets]).mean()
    assert method.uses_edge_weights("joint", is_input=False) == (gain > 0.03)


@pytest.mark.parametrize("name", ["joint", "text"])
def test_place_vectors_equals_add_words(subset_contents, name):
    inputs = remove_rows(select_inputs(ALL_INDICES), "visual", NEW_INDICES[:3])
    expected = continue_run(subset_contents, StartKind.NEW_WORDS, inputs=inputs)[name].graph
    queries = {modality: item.vectors[NEW_INDICES] for modality, item in inputs.items()}
    graph = subset_contents[name].graph
    vectors = place_vectors(METHOD, select_inputs(OLD_INDICES), graph, queries, graph_name=name)
    np.testing.assert_allclose(vectors, expected.vectors[NEW_INDICES], atol=1e-4)


@pytest.mark.parametrize("word_count", [3, 5, 12])
def test_place_vectors_in_a_tiny_run_equals_add_words(word_count):
    indices = ALL_INDICES[: word_count + 2]
    contents = continue_run({}, StartKind.INPUTS, indices[:-2])
    expected = continue_run(contents, StartKind.NEW_WORDS, indices)["joint"].graph.vectors
    queries = {name: matrix[indices[-2:]] for name, matrix in FEATURES.items()}
    graph = contents["joint"].graph
    vectors = place_vectors(METHOD, select_inputs(indices[:-2]), graph, queries)
    np.testing.assert_allclose(
        vectors @ graph.vectors.T, expected[-2:] @ graph.vectors.T, atol=1e-3
    )


@pytest.mark.parametrize(
    ("queries", "message"),
    [
        ({}, "run's modalities"),
        ({"audio": np.ones((1, 24))}, "'text' and 'visual'|'text', 'visual'"),
        ({"text": np.ones((1, 23))}, r"shape \(1, 24\), not \(1, 23\)"),
        ({"text": np.ones((1, 24)), "visual": np.ones((2, 24))}, r"not \(2, 24\)"),
        ({"text": np.full((1, 24), 1e300)}, "finite"),
        ({"text": np.eye(2, 24, -1)}, "row 0 has only zeros"),
    ],
)
def test_place_vectors_with_invalid_queries_raises(subset_contents, queries, message):
    with pytest.raises(InputError, match=message):
        place_vectors(METHOD, select_inputs(OLD_INDICES), subset_contents["joint"].graph, queries)
