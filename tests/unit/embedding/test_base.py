"""The inheritance of settings, and the validation of a run's inputs."""

import copy
import pickle
from dataclasses import asdict, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordstrata import CCA, GCN, HMSGE, SNF, GraphSettings, InputError, SkipGram
from wordstrata.embedding.registry import list_method_classes

COPY_FUNCTIONS = [
    replace,
    copy.replace,
    copy.copy,
    copy.deepcopy,
    lambda settings: pickle.loads(pickle.dumps(settings)),
]
PARENT = HMSGE(
    dimensions=16,
    iterations=7,
    neighbours=4,
    rate=0.03,
    smoothing=0.1,
    modality=GraphSettings(beta=2),
    joint=GraphSettings(alpha=0.8, steps=3),
    overrides={"text": GraphSettings(mu=0.6)},
)
CHANGES = st.fixed_dictionaries(
    {},
    optional={
        "neighbours": st.sampled_from([10, 20]),
        "iterations": st.sampled_from([2, 4]),
        "rate": st.sampled_from([0.01, 0.02]),
        "smoothing": st.sampled_from([0.56, 0]),
    },
)


@pytest.mark.parametrize("replace_function", [replace, copy.replace])
@pytest.mark.parametrize("method_class", list_method_classes())
def test_inherit_settings_after_replace_equals_constructor(method_class, replace_function):
    parent = method_class(neighbours=3)
    assert replace_function(method_class()).inherit_settings(parent).neighbours == 3
    for count in (4, method_class().neighbours):
        settings = replace_function(method_class(), neighbours=count).inherit_settings(parent)
        assert settings == method_class(neighbours=count).inherit_settings(parent)
        assert settings.neighbours == count


@given(CHANGES, st.lists(st.tuples(CHANGES, st.sampled_from(COPY_FUNCTIONS)), max_size=4))
def test_inherit_settings_after_copies_overrides_only_explicit_fields(explicit_values, operations):
    method = HMSGE(**explicit_values)
    for changes, copy_function in operations:
        method = copy_function(replace(method, **changes))
        explicit_values = explicit_values | changes
    assert asdict(method.inherit_settings(PARENT)) == asdict(PARENT) | explicit_values


@pytest.mark.parametrize("copy_function", COPY_FUNCTIONS)
@pytest.mark.parametrize("nested", [GraphSettings(mu=0.95), replace(HMSGE().joint, mu=0.95)])
def test_inherit_settings_with_nested_settings_overrides_only_explicit_fields(
    nested, copy_function
):
    method = HMSGE(joint=nested, modality=nested, overrides={"text": nested, "visual": nested})
    parent = replace(PARENT, joint=replace(PARENT.joint, mu=0.5))
    settings = copy_function(method).inherit_settings(parent)
    for graph_name in ("joint", "text", "visual", "audio"):
        expected = replace(parent.get_graph_settings(graph_name), mu=0.95)
        assert settings.get_graph_settings(graph_name) == expected


def test_inherit_settings_with_default_nested_settings_restores_defaults():
    settings = HMSGE(joint=HMSGE().joint, overrides={}).inherit_settings(PARENT)
    assert settings == replace(PARENT, joint=HMSGE().joint, overrides={})


def test_inherit_settings_with_paper_settings_inherits_only_unspecified_fields():
    parent = replace(PARENT, dimensions=15, joint=GraphSettings(beta=3))
    settings = replace(HMSGE.paper(), iterations=1).inherit_settings(parent)
    assert settings == replace(HMSGE.paper(), iterations=1, neighbours=4)


def test_inherit_settings_for_skipgram_trains_one_epoch_unless_explicit():
    parent = SkipGram(dimensions=8, variant="b", epochs=3, rate=0.05)
    settings = replace(SkipGram(), window=2).inherit_settings(parent)
    assert settings == replace(parent, window=2, epochs=1, rate=0.002)
    assert replace(SkipGram(), epochs=5).inherit_settings(parent) == replace(parent, epochs=5)


def test_inherit_settings_with_changed_fixed_field_raises_input_error():
    with pytest.raises(InputError, match="`dimensions` from 16 to 8"):
        HMSGE(dimensions=8).inherit_settings(PARENT)


def test_from_preset_with_unknown_name_raises_input_error():
    with pytest.raises(InputError, match="preset must be 'fast' or 'paper', not 'slow'"):
        HMSGE.from_preset("slow")


@pytest.mark.parametrize(
    ("method", "word_count", "modalities", "message"),
    [
        (CCA(), 9, ["text"], "at least 2 modalities"),
        (SNF(), 10_001, ["text", "visual"], "at most 10,000 words"),
        (GCN(), 9, ["text", "norms"], r"`edges` \(--edges\) is 'visual'"),
        (HMSGE.paper(), 25_001, ["visual"], "at most 25,000 words"),
        (HMSGE(overrides={"audio": GraphSettings()}), 24, ["visual"], "`overrides` .* 'audio'"),
    ],
)
def test_validate_inputs_with_unsupported_run_raises_input_error(
    method, word_count, modalities, message
):
    with pytest.raises(InputError, match=message):
        method.validate_inputs(word_count, modalities)


def test_validate_inputs_with_paper_settings_accepts_the_word_limit_without_text():
    HMSGE.paper().validate_inputs(25_000, ["visual"])
