"""Tests of modalities that are computed from a word list, with the default models."""

import numpy as np
import pytest

from support import model_libraries
from support.model_libraries import load_sentence_transformer
from support.reading import read_source, read_vectors
from wordstrata import InputError
from wordstrata.ingest.pretrained.models import DEFAULT_IMAGE_MODEL, DEFAULT_TEXT_MODEL

pytestmark = pytest.mark.models

EXPECTED_SYNSETS_AND_RULES = {
    "bat_(animal)": ("n02139199", "tag"),
    "bat_(baseball)": ("n02799175", "tag"),
    "crane_(bird)": ("n02012849", "tag"),
    "crane_(machine)": ("n03126707", "tag"),
    "cabin_(n02932019)": ("n02932019", "synset"),
    "peach": ("n07751004", "usual"),
    "tiger": ("n02129604", "only"),
    "Accordions": ("n02672831", "only"),
    "dune_buggy": ("n03256788", "only"),
}
WORDS_WITHOUT_CLASS = ["freedom", "jaguar_(car)", "x_(n99999999)"]


@pytest.fixture(scope="module")
def reference_model():
    return load_sentence_transformer(DEFAULT_TEXT_MODEL)


def test_read_modality_prototypes_are_classifier_rows_of_chosen_senses():
    result = read_source([*EXPECTED_SYNSETS_AND_RULES, *WORDS_WITHOUT_CLASS], prototypes=True)
    senses = {sense["word"]: sense for sense in result.report.senses}
    choices = {word: (sense["synset"], sense["by"]) for word, sense in senses.items()}
    assert choices == EXPECTED_SYNSETS_AND_RULES
    assert "n03126707" in [sense["synset"] for sense in senses["crane_(bird)"]["alternatives"]]
    assert [entry["item"] for entry in result.report.skipped] == WORDS_WITHOUT_CLASS

    timm = model_libraries.timm
    synsets = timm.data.ImageNetInfo("imagenet-21k").label_names()
    class_indices = [synsets.index(choices[word][0]) for word in result.modality.words]
    weights = timm.create_model(DEFAULT_IMAGE_MODEL, pretrained=True).state_dict()["head.weight"]
    assert np.array_equal(result.modality.vectors, weights[class_indices])


def test_read_modality_user_synset_or_gloss_takes_precedence(write_file, reference_model):
    path = write_file(
        "a.txt",
        "word\tsynset\tdefinition\tkind\n"
        "peach\tn12648045\t\ttree\n"
        "wug\t\ta small bird\tmade up\n"
        "free_will\t\t\tidea\n",
    )
    result = read_source(path, glosses=True)
    texts = ["free will", "peach: cultivated in temperate regions", "wug: a small bird"]
    np.testing.assert_allclose(result.modality.vectors, reference_model.encode(texts), atol=1e-5)
    assert result.report.unglossed == ["free_will"]
    assert result.attributes["kind"].values["wug"] == "made up"


def test_read_modality_synset_that_is_not_an_offset_raises(write_file):
    with pytest.raises(InputError, match=r"'peach' has the synset 'peach\.n\.01'"):
        read_vectors(write_file("a.csv", "word,synset\npeach,peach.n.01\n"), prototypes=True)


def test_read_modality_terms_with_local_model_match_reference(
    write_file, reference_model, tmp_path
):
    reference_model.save(model_directory := str(tmp_path / "model"), create_model_card=False)
    path = write_file("a.txt", "late fee\r\n1,000 dollars\r\nnull\r\nlate fee\r\nfee2\r\n")
    result = read_source(path, encoder=model_directory, aliases={"fee2": "a_fee"})
    assert result.modality.words == ["1,000 dollars", "a_fee", "late fee", "null"]
    assert result.report.repeats == 1
    expected_vectors = reference_model.encode(["1,000 dollars", "a fee", "late fee", "null"])
    np.testing.assert_allclose(result.modality.vectors, expected_vectors, atol=1e-5)
