"""The neighbours of a vector or a phrase, against NumPy and against really adding the word."""

import shutil

import numpy as np
import pandas as pd
import pytest

from support.samples import WORDS, make_features
from wordstrata import HMSGE, Concat, InputError
lazy from support.tiny_models import save_text_model

pytestmark = pytest.mark.models

ANIMALS = ["owl", "emu", "cod", "yak"]
TERMS = [f"{first} {second}" for first in ANIMALS for second in ANIMALS]
PHRASE, IMAGE_WORD = "owl yak cod", "zebra"
IMAGE_VECTOR = make_features()["text"][WORDS[30]]


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    return save_text_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def search_workspace(module_workspace, model_directory):
    """The runs `base` and `concat`, and `base` with one more word: `phrase`, and `image`."""
    workspace, method = module_workspace, HMSGE(dimensions=10, iterations=1)
    text_options = {"encoder": model_directory, "prompt": "query: "}
    workspace.ingest(TERMS, "terms", **text_options)
    images = dict(zip(TERMS[1:], list(make_features()["text"].values())[::4], strict=True))
    workspace.ingest(images, "visual")
    workspace.train(method, "base", keep="final")
    workspace.train(Concat(), "concat")
    workspace.ingest([PHRASE], "terms", add=True, **text_options)
    workspace.train(HMSGE(), "phrase", from_="base", add_words=[PHRASE])
    workspace.ingest({IMAGE_WORD: IMAGE_VECTOR}, "visual", add=True)
    workspace.train(HMSGE(), "image", from_="base", add_words=[IMAGE_WORD])
    return workspace


@pytest.mark.parametrize(
    ("ref", "extended_ref"),
    [("base", "phrase"), ("base/visual", "phrase/visual"), ("input/terms@0", "input/terms")],
)
def test_neighbours_of_phrase_equal_those_of_added_word(
    search_workspace, neo4j_server, ref, extended_ref
):
    node_count = neo4j_server.count_matches()
    actual = search_workspace.neighbours(text=PHRASE, at=ref, k=12)
    expected = search_workspace.neighbours(PHRASE, extended_ref, 12)
    pd.testing.assert_frame_equal(actual, expected, atol=1e-4)
    assert (actual.attrs["modalities"], neo4j_server.count_matches()) == (["terms"], node_count)


def test_neighbours_command_with_modality_vector_equals_added_word(search_workspace, run_cli):
    np.save("query.npy", 1e30 * IMAGE_VECTOR)
    arguments = [
        "--vector",
        "query.npy",
        "--modality",
        "visual",
        "--at",
        "base",
        "-k",
        "3",
        "--json",
    ]
    actual = pd.DataFrame(run_cli("neighbours", *arguments).json)
    expected = search_workspace.neighbours(IMAGE_WORD, "image", 3)
    pd.testing.assert_frame_equal(actual, expected, atol=1e-4)


def test_neighbours_of_modality_vector_reuse_arrays_until_next_write(search_workspace, caplog):
    arguments = {"vector": IMAGE_VECTOR, "modality": "visual", "at": "base"}
    expected = search_workspace.neighbours(**arguments)
    with caplog.at_level("DEBUG", "neo4j"):
        assert search_workspace.neighbours(**arguments).equals(expected)
        assert "$node_ids" not in caplog.text
        search_workspace.tag("base", "release")
        assert search_workspace.neighbours(**arguments).equals(expected)
        assert "$node_ids" in caplog.text


@pytest.mark.parametrize(("ref", "own_space"), [("concat", False), ("base", True)])
def test_neighbours_of_own_space_vector_match_numpy(search_workspace, ref, own_space):
    vectors = search_workspace.vectors(ref)
    query = np.random.default_rng(0).standard_normal(vectors.shape[1])
    cosines = vectors @ query / np.linalg.norm(vectors, axis=1) / np.linalg.norm(query)
    result = search_workspace.neighbours(vector=query, at=ref, k=99, own_space=own_space)
    assert result["word"].tolist() == list(cosines.nlargest(99).index)
    np.testing.assert_allclose(result["cosine"], cosines.nlargest(99), atol=1e-6)
    assert result["weight"].isna().all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vector": IMAGE_VECTOR, "at": "base"}, r"--own-space\) or .*--modality visual"),
        ({"vector": [1, 2], "at": "base"}, "has 2 values, .* 16 in input/terms@0"),
        ({"vector": IMAGE_VECTOR, "at": "base", "modality": "terms"}, "input/terms@0 have 16"),
        ({"vector": IMAGE_VECTOR, "at": "base", "modality": "x"}, "modalities 'terms', 'visual'"),
        ({"vector": IMAGE_VECTOR, "at": "concat"}, "'concat' cannot add words"),
        ({"text": PHRASE, "at": "concat"}, "'concat' cannot add words.*'input/terms@0'"),
        ({"text": PHRASE, "at": "input/visual"}, "none is recorded for 'input/visual@1'"),
        ({"text": " ", "at": "base"}, "1 to 1,000 characters"),
    ],
)
def test_neighbours_without_defined_position_raises(search_workspace, arguments, message):
    with pytest.raises(InputError, match=message):
        search_workspace.neighbours(**arguments)


def test_neighbours_of_phrase_accept_only_copy_of_recorded_model(
    search_workspace, model_directory, tmp_path
):
    arguments = {"text": TERMS[5], "at": "input/terms", "encoder": tmp_path / "copy"}
    shutil.copytree(model_directory, tmp_path / "copy")
    [nearest] = search_workspace.neighbours(k=1, **arguments).itertuples()
    assert (nearest.word, nearest.cosine) == (TERMS[5], pytest.approx(1))
    save_text_model(tmp_path / "copy", seed=1)
    with pytest.raises(InputError, match=r"Cannot encode `text`.*--encoder"):
        search_workspace.neighbours(**arguments)
