"""The contract that every registered method must satisfy."""

import json
from dataclasses import asdict, fields, replace
from typing import Literal, get_origin

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.in_memory import (
    build_inputs,
    fit_contents,
    fit_graphs,
    generate_labels,
    generate_words,
    remove_rows,
)
from support.samples import compute_cluster_auc, compute_cosines
from support.synthetic import make_clustered_features
from wordstrata import InputError
from wordstrata.core.constants import JOINT_GRAPH, EditKind, StartKind
from wordstrata.core.progress import ignore_progress
from wordstrata.embedding.base import FusionMethod
from wordstrata.embedding.loop import fit_in_memory, run_step, train_in_memory
from wordstrata.embedding.registry import (
    METHOD_NAMES,
    create_fusion_learner,
    get_fusion_method_class,
    get_method_class,
    list_method_classes,
)

FAST_SETTINGS = {"sae": {"steps": 30}, "gcn": {"steps": 5}}
FUSION_METHODS = [
    method_class(**FAST_SETTINGS.get(method_class.name, {}))
    for method_class in list_method_classes()
    if not method_class.learns_from_corpus
]
OPTION_TYPES = (int, float, str, bool, Literal)
WORD_COUNT = 36
WORDS = generate_words(WORD_COUNT)

for_each_method_class = pytest.mark.parametrize(
    "method_class", list_method_classes(), ids=list(METHOD_NAMES)
)
for_each_fusion_method = pytest.mark.parametrize(
    "method", FUSION_METHODS, ids=lambda method: method.name
)


@pytest.fixture(scope="module")
def inputs():
    return build_inputs(make_clustered_features(WORD_COUNT, 8))


def create_learner(method, inputs, start=StartKind.INPUTS):
    labels = generate_labels(WORD_COUNT) if method.requires_labels else None
    return create_fusion_learner(method, WORDS, inputs, "cpu", start=start, labels=labels)


def compute_hashes(contents):
    return {name: content.graph.compute_hash() for name, content in contents.items()}


@pytest.mark.parametrize("name", METHOD_NAMES)
def test_get_method_class_for_each_name_returns_consistent_declarations(name):
    method_class = get_method_class(name)
    assert method_class.name == name
    assert len(method_class.summary.splitlines()) == 1
    assert issubclass(method_class, FusionMethod) != method_class.learns_from_corpus
    assert set(method_class.fixed_fields) <= {field.name for field in fields(method_class)}


def test_get_method_class_with_unknown_name_raises_input_error():
    with pytest.raises(InputError, match=r"method must be 'hmsge' or .* not 'pca'"):
        get_method_class("pca")


def test_get_fusion_method_class_with_corpus_method_raises_input_error():
    with pytest.raises(InputError, match="'skipgram' learns from a corpus"):
        get_fusion_method_class("skipgram")


@for_each_method_class
def test_get_options_for_each_method_returns_command_line_types(method_class):
    options = method_class.get_options()
    assert "neighbours" in [option.name for option in options]
    for option in options:
        assert option.help
        assert (get_origin(option.value_type) or option.value_type) in OPTION_TYPES


@for_each_method_class
def test_from_preset_for_each_preset_makes_all_fields_explicit(method_class):
    for preset in method_class.presets:
        explicit_values = method_class.from_preset(preset).get_explicit_values()
        assert explicit_values.keys() == {field.name for field in fields(method_class)}


@for_each_method_class
def test_from_dict_after_json_round_trip_returns_equal_settings(method_class):
    presets = map(method_class.from_preset, method_class.presets)
    for method in (method_class(), method_class(neighbours=np.int64(8)), *presets):
        assert method_class.from_dict(json.loads(json.dumps(asdict(method)))) == method


@for_each_fusion_method
def test_fit_with_missing_modality_separates_clusters_reproducibly(method):
    missing_indices = np.arange(0, 120, 13)
    inputs = remove_rows(build_inputs(make_clustered_features(120, 64)), "visual", missing_indices)
    graph, repeated_graph = (
        fit_graphs(inputs, method, labels=generate_labels(120))[JOINT_GRAPH] for _ in range(2)
    )
    assert graph.compute_hash() == repeated_graph.compute_hash()
    assert compute_cluster_auc(graph.vectors) > 0.95
    assert np.flatnonzero(graph.inferred).tolist() == missing_indices.tolist()


@for_each_fusion_method
@settings(max_examples=5)
@given(word_count=st.integers(3, 60), sizes=st.lists(st.integers(2, 70), min_size=2, max_size=3))
def test_fit_with_any_shape_returns_unit_vectors_and_exact_edges(method, word_count, sizes):
    rng = np.random.default_rng(word_count)
    features = {
        name: rng.standard_normal((word_count, size), np.float32)
        for name, size in zip(("visual", "text", "audio"), sizes, strict=False)
    }
    graphs = fit_graphs(build_inputs(features), method, labels=generate_labels(word_count))
    for graph in graphs.values():
        np.testing.assert_allclose(np.linalg.norm(graph.vectors, axis=1), 1, atol=1e-5)
        expected = -np.sort(-compute_cosines(graph.vectors))[:, : min(10, word_count - 1)]
        np.testing.assert_allclose(graph.edges.cosines, expected, atol=1e-5)


@for_each_fusion_method
def test_fit_for_each_method_returns_declared_graphs_and_checkpoint(method, inputs):
    contents = fit_contents(inputs, method, labels=generate_labels(WORD_COUNT))
    assert contents.keys() == {JOINT_GRAPH, *(inputs if method.learns_modality_graphs else ())}
    assert bool(contents[JOINT_GRAPH].checkpoint) == method.requires_checkpoint


@for_each_fusion_method
def test_fit_with_edited_input_satisfies_the_edit_in_the_joint_graph(method, inputs):
    edits = {(WORDS[0], WORDS[-1]): EditKind.LINK}
    edited_inputs = inputs | {"text": replace(inputs["text"], edits=edits)}
    graph = fit_in_memory(create_learner(method, edited_inputs), 0)[JOINT_GRAPH].graph
    assert graph.edits == edits
    assert WORD_COUNT - 1 in graph.edges.targets[0]


@for_each_fusion_method
def test_final_steps_for_each_method_are_the_last_update_of_each_graph(method, inputs):
    learner, contents, last_step_by_graph = create_learner(method, inputs), {}, {}
    for step_index in range(learner.step_count):
        updated = run_step(learner, step_index, contents, 0, ignore_progress)
        contents |= updated
        last_step_by_graph |= dict.fromkeys(updated, step_index)
    assert learner.final_steps == set(last_step_by_graph.values())


@for_each_fusion_method
def test_run_step_with_new_learner_reproduces_the_last_step(method, inputs):
    *earlier_contents, expected = {}, *train_in_memory(create_learner(method, inputs), 7)
    contents, learner = earlier_contents[-1], create_learner(method, inputs)
    updated = run_step(learner, learner.step_count - 1, contents, 7, ignore_progress)
    assert compute_hashes(contents | updated) == compute_hashes(expected)


@for_each_fusion_method
def test_create_fusion_learner_for_new_words_follows_the_declared_capability(method, inputs):
    if method.supports_add_words:
        assert create_learner(method, inputs, StartKind.NEW_WORDS).step_count
    else:
        with pytest.raises(InputError, match="add_words"):
            create_learner(method, inputs, StartKind.NEW_WORDS)
