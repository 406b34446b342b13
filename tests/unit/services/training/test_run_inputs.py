"""The selection of a run's modalities and words."""

import numpy as np
import pytest

from support.graphs import read_graph
from wordstrata import InputError
from wordstrata.core.records import Modality
from wordstrata.core.vocabulary_join import join_vocabularies
from wordstrata.services.memory_reader import MemoryReader
from wordstrata.services.training.run_inputs import (
    parse_modalities,
    select_run_inputs,
    select_run_vocabulary,
)

VOCABULARIES = {"text": list("abcdefg"), "visual": list("abcd")}
JOIN = join_vocabularies(VOCABULARIES)


@pytest.mark.parametrize(
    "modalities",
    ["visual, text = base", ["text=base", "visual"], {"visual": "", "text": "base"}],
    ids=["string", "list", "mapping"],
)
def test_parse_modalities_any_form_returns_sorted_refs(modalities):
    expected_items = [("text", "base"), ("visual", "input/visual")]
    assert list(parse_modalities(modalities).items()) == expected_items


@pytest.mark.parametrize(
    ("modalities", "message"),
    [([], "at least one"), ("text,text=base", "only once"), ("joint", "reserved"), ("a b", "A-Z")],
)
def test_parse_modalities_with_invalid_names_raises(modalities, message):
    with pytest.raises(InputError, match=message):
        parse_modalities(modalities)


@pytest.mark.parametrize(
    ("words", "required_words", "expected_words"),
    [
        (None, [], "abcdefg"),
        ("all", [], "abcdefg"),
        ("shared", [], "abcd"),
        (["c", "b", "a"], [], "abc"),
        (["g"], ["a", "b", "c"], "abcg"),
    ],
)
def test_select_run_vocabulary_returns_selected_and_required_words(
    words, required_words, expected_words
):
    vocabulary = select_run_vocabulary(JOIN, words, required_words=required_words)
    assert vocabulary.join.words == list(expected_words)
    assert vocabulary.is_subset == (expected_words != "abcdefg")


def test_select_run_vocabulary_reports_respelt_and_missing_words():
    vocabulary = select_run_vocabulary(JOIN, ["A", "b", "c", "emu"])
    assert (vocabulary.matches, vocabulary.missing_words) == ({"A": ["a"]}, ["emu"])


@pytest.mark.parametrize(
    ("words", "required_words", "message"),
    [
        (None, [], "Only 3 of the 7 words.*`words`"),
        (["a", "b", "g"], [], "'visual' has 2"),
        ("all", ["a", "emu"], "`add_words`.* lack 'emu'"),
    ],
)
def test_select_run_vocabulary_with_insufficient_words_raises(words, required_words, message):
    join = join_vocabularies(VOCABULARIES | {"visual": list("abc")})
    with pytest.raises(InputError, match=message):
        select_run_vocabulary(join, words, required_words=required_words)


@pytest.mark.parametrize(
    ("words", "expected_words"), [("all", ["d", "f"]), (list("abdf"), ["f"]), ("shared", [])]
)
def test_find_inferred_words_of_graph_has_isolated_words_that_are_imputed(words, expected_words):
    modalities = {
        "links": read_graph({"a": ["b"], "b": ["c"], "d": [], "e": []}),
        "text": Modality(list("abcdf"), np.eye(5, dtype=np.float32)),
    }
    readers = {
        name: MemoryReader.from_input(name, modality, "cpu")
        for name, modality in modalities.items()
    }
    inputs = select_run_inputs(readers, words)
    is_present = inputs.load_modalities("cpu", with_edges=False)["links"].present
    assert inputs.find_inferred_words("links") == expected_words
    assert np.array(inputs.words)[~is_present].tolist() == expected_words
