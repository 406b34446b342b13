"""Storing a modality, and reading its vectors back."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.reading import read_vectors
from support.samples import WORDS, find_nearest_words, make_features
from support.training import MINIMAL_HMSGE
from wordstrata import HMSGE, ConflictError, InputError
from wordstrata.core.vocabulary import normalize_unicode
from wordstrata.ingest.limits import MAX_DIMENSIONS, MAX_WORD_LENGTH

TEXT = make_features()["text"]
SPECIAL_WORDS = [
    "a'}) DETACH DELETE n //",
    "</script>",
    "=1+1",
    "$word",
    "`",
    "\\u0041",
    "🦉",
    "\uffee",
    "漢" * MAX_WORD_LENGTH,
    "🦉" * MAX_WORD_LENGTH,
]
WORD_STRATEGY = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n"), min_size=1).map(
    normalize_unicode
)


def assign_vectors(words):
    return dict(zip(words, TEXT.values(), strict=False))


def test_ingest_stores_exact_vectors_and_neighbours(workspace):
    result = workspace.ingest(TEXT, "text")
    assert (result.ref, result.changed) == ("input/text@0", True)
    assert (result.words, result.edges) == (60, 600)
    stored_vectors = workspace.vectors("input/text")
    assert np.array_equal(stored_vectors.loc[WORDS], list(TEXT.values()))
    expected_neighbours = find_nearest_words(stored_vectors)
    for word in WORDS[::10]:
        neighbours = workspace.neighbours(word, "input/text")["word"].tolist()
        assert neighbours == expected_neighbours[word]


def test_ingest_same_content_in_other_order_stores_nothing(workspace, neo4j_server):
    workspace.ingest(TEXT, "text")
    node_count = neo4j_server.count_matches()
    assert not workspace.ingest(dict(reversed(TEXT.items())), "text").changed
    assert neo4j_server.count_matches() == node_count


def test_ingest_other_content_requires_replace_and_keeps_inputs_of_runs(workspace):
    workspace.ingest(TEXT, "text")
    workspace.train(MINIMAL_HMSGE, "base")
    subset = assign_vectors(WORDS[:50])
    with pytest.raises(ConflictError, match="--replace"):
        workspace.ingest(subset, "text")
    assert workspace.ingest(subset, "text", replace=True, tag="small").ref == "input/text@1"
    word_counts = [len(workspace.vectors(ref)) for ref in ("input/text~1", "input/text", "small")]
    assert word_counts == [60, 50, 50]
    assert workspace.log("base")["inputs"][0]["text"]["ref"] == "input/text@0"


def test_ingest_with_invalid_vector_or_taken_tag_stores_nothing(workspace, neo4j_server):
    workspace.ingest(TEXT, "text", tag="first")
    node_count = neo4j_server.count_matches()
    with pytest.raises(InputError, match="'invalid'"):
        workspace.ingest(TEXT | {"invalid": np.full(20, np.nan)}, "other")
    with pytest.raises(ConflictError, match=r"'first' already .* input/text@0"):
        workspace.ingest(TEXT, "other", tag="first")
    assert neo4j_server.count_matches() == node_count


def test_ingest_words_with_special_characters_keeps_them_as_text(workspace):
    workspace.ingest(assign_vectors(SPECIAL_WORDS), "text")
    workspace.train(MINIMAL_HMSGE, "base")
    for word in SPECIAL_WORDS:
        assert {word, *workspace.neighbours(word, "base")["word"]} == set(SPECIAL_WORDS)
    assert workspace.diff("base", "base").overlap == 1


def test_ingest_max_dimensions_and_extreme_norms_gives_exact_neighbours(workspace):
    vectors = np.random.default_rng(0).standard_normal((14, MAX_DIMENSIONS), np.float32)
    vectors *= np.float32([1e-10, 1e14] * 7)[:, None]
    workspace.ingest(dict(zip(WORDS, vectors, strict=False)), "wide")
    stored_vectors = workspace.vectors("input/wide")
    assert np.array_equal(stored_vectors, vectors)
    expected_neighbours = find_nearest_words(stored_vectors, 13)
    for word in WORDS[:2]:
        neighbours = workspace.neighbours(word, "input/wide", 13)["word"].tolist()
        assert neighbours == expected_neighbours[word]
    assert workspace.train(HMSGE(), "base", keep="final").words == 14


def test_ingest_single_word_is_stored_but_not_trainable(workspace):
    workspace.ingest({"owl": [1, 2]}, "text")
    assert workspace.neighbours("owl", "input/text").empty
    with pytest.raises(InputError, match="at least 3 words"):
        workspace.train(HMSGE(), "base")


def test_ingest_above_edge_limit_gives_same_neighbours_and_training(workspace, monkeypatch):
    workspace.ingest(TEXT, "small")
    monkeypatch.setattr("wordstrata.embedding.graph_builder.MAX_WORDS_WITH_EDGES", 10)
    assert workspace.ingest(TEXT, "large").edges == 0
    expected, actual = (workspace.neighbours("w07", f"input/{name}") for name in ("small", "large"))
    assert actual["word"].tolist() == expected["word"].tolist()
    assert actual.dtypes.equals(expected.dtypes)
    np.testing.assert_allclose(actual["cosine"], expected["cosine"], atol=1e-6)
    for name in ("small", "large"):
        inputs = {"text": f"input/{name}"}
        workspace.train(HMSGE(), name, modalities=inputs, keep="final", device="cpu")
    assert workspace.vectors("small").equals(workspace.vectors("large"))
    with pytest.raises(InputError, match="stored edges"):
        workspace.query("neighbours.strongest_pairs", at="input/large")


def test_ingest_join_report_agrees_with_training(workspace):
    workspace.ingest(assign_vectors(["bat", "ice cream", "Mars", "owl", "emu"]), "text")
    visual_words = ["bat_(animal)", "bat_(baseball)", "ice_cream", "mars"]
    join = workspace.ingest(assign_vectors(visual_words), "visual").join
    assert (join["words"], join["shared"]) == (6, 4)
    counts = [(entry["words"], entry["overlap"]) for entry in join["modalities"].values()]
    assert counts == [(5, 4), (4, 4)]
    matches = {modality: entry["matches"] for modality, entry in join["modalities"].items()}
    assert matches == workspace.train(MINIMAL_HMSGE, "base").borrowed
    assert matches["visual"] == {"Mars": "mars", "ice cream": "ice_cream"}
    result = workspace.ingest({"owl": [1, 2], "yak": [2, 1]}, "norms", dry_run=True)
    assert result.join["modalities"]["text"]["unmatched"] == ["yak"]


@settings(max_examples=15)
@given(st.sets(WORD_STRATEGY, min_size=1, max_size=20))
def test_ingest_any_words_round_trip_through_exports(workspace, tmp_path, words):
    vectors = {word: vector.tolist() for word, vector in assign_vectors(sorted(words)).items()}
    workspace.ingest(vectors, "any", replace=True)
    assert read_vectors(workspace.export("input/any", tmp_path / "out.npz").path) == vectors
    for suffix in (".vec", ".bin", ".csv"):
        try:
            path = workspace.export("input/any", tmp_path / f"out{suffix}").path
        except InputError:
            assert {" ", "\t"} & set("".join(words))
        else:
            assert read_vectors(path) == vectors
