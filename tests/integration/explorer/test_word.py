"""The Word view and the explanation endpoint, on words with unusual or several spellings."""

import base64
import json
import shlex

import numpy as np
import pandas as pd
import pytest

from support.explorer_client import create_client, find_unescaped, read_drawing
from wordstrata import HMSGE

UNUSUAL_WORDS = ["a, b", 'say "hi"', "ice cream", "it's", "=1+1", "-ing", "# tag", "'=x"]
ANIMALS = ["Tiger", "bat_(animal)", "lion", "owl"]
THUMBNAIL_URL = f"data:image/jpeg;base64,{base64.b64encode(b'first').decode()}"


def make_vectors(words, seed):
    return pd.DataFrame(np.random.default_rng(seed).random((len(words), 6)), words, list("uvwxyz"))


@pytest.fixture(scope="module")
def client(module_workspace, neo4j_server):
    """`old` joins two spellings of tiger and bat. Its `visual` has since been replaced."""
    module_workspace.ingest(make_vectors(UNUSUAL_WORDS, 0), "unusual")
    module_workspace.ingest(make_vectors(ANIMALS, 1), "text")
    visual_words = ["tiger", "bat", "lion", "owl"]
    for seed, thumbnail in enumerate([b"first", b"second"]):
        module_workspace.ingest(make_vectors(visual_words, seed), "visual", replace=bool(seed))
        neo4j_server.run_query(
            "MATCH (v:GraphVersion {ref: $ref}),(m:Meaning {version: v.id}) SET m.thumbnail = $jpg",
            ref=f"input/visual@{seed}",
            jpg=thumbnail,
        )
    modalities = {"text": "input/text", "visual": "input/visual@0"}
    module_workspace.train(HMSGE(dimensions=2, iterations=1), "old", modalities=modalities)
    return create_client(module_workspace)


@pytest.mark.parametrize("step", [0, 1])
def test_word_view_with_joined_spellings_has_own_thumbnails_and_no_new_word(client, step):
    page_text = client.get(f"/word?run=old&word=bat_(animal)&step={step}").text
    for graph_name in ("text", "visual"):
        nodes = read_drawing(page_text, f"rows-{graph_name}")["nodes"]
        assert [node["thumbnail"] for node in nodes] == [THUMBNAIL_URL] * 4
    assert ">new<" not in page_text


def test_word_view_with_ambiguous_word_suggests_its_senses(client):
    page_text = client.get("/word?run=old&word=bat").text
    assert find_unescaped(r'class="suggestions">.*?>(.*?)</a>', page_text) == ["bat_(animal)"]


def test_downloaded_files_and_command_store_the_marks(client, module_workspace, run_cli, tmp_path):
    marks = [
        ["cut", "ice cream", "a, b"],  # The next mark of this pair replaces it.
        ["link", "a, b", " Ice_Cream"],
        ["link", 'say "hi"', "it's"],
        ["cut", "=1+1", "-ing"],
        ["cut", "# tag", "'=x"],
        ["cut", "-ing", "absent"],
    ]
    arguments = {"run": "input", "marks": json.dumps(marks), "marks_graph": "unusual"}
    page_text = client.get("/word", query_string=arguments).text
    names = find_unescaped(r' download="(.*?)"', page_text)
    contents = find_unescaped(r'class="download" href="[^"]*,(.*?)"', page_text)
    for name, content in zip(names, contents, strict=True):
        (tmp_path / name).write_bytes(base64.b64decode(content))
    [script] = find_unescaped(r'class="command"><pre>(.*?)</pre>', page_text)
    for command in script.split(" &&\n") * 2:  # The second pass is a no-op.
        assert run_cli(*shlex.split(command)[1:]).exit_code == 0

    edits = module_workspace.query("versions.edits", at="corrected")
    assert edits[["kind", "word", "word2"]].to_numpy().tolist() == [
        ["cut", "# tag", "'=x"],
        ["cut", "-ing", "=1+1"],
        ["link", "a, b", "ice cream"],
        ["link", "it's", 'say "hi"'],
    ]
    assert len(module_workspace.log("corrected")) == 2
    assert "--tag corrected-2" in client.get("/word", query_string=arguments).text


def test_explanation_command_explains_the_same_pair(client, run_cli):
    arguments = {"word": "-ing", "word2": 'say "hi"', "at": "input/unusual"}
    panel_text = client.get("/explain", query_string=arguments).text
    [command] = find_unescaped(r'class="command"><pre>(.*?)</pre>', panel_text)
    explanation = run_cli("explain", "--json", *shlex.split(command)[2:]).json
    assert [explanation["word"], explanation["word2"]] == ["-ing", 'say "hi"']
    assert f"{explanation['cosine']:.4f}" in panel_text


def test_explanation_with_before_shows_cosines_and_features(client, module_workspace):
    panel_text = client.get("/explain?word=owl&word2=lion&at=old&before=input/visual").text
    explanation = module_workspace.explain("owl", "lion", "old", before="input/visual")
    changes = explanation.changes
    assert f"{changes['cosine_before']:.4f} → {changes['cosine_after']:.4f}" in panel_text
    expected_values = [feature["change"] for feature in changes["modalities"]["visual"]["features"]]
    for modality in explanation.modalities.values():
        expected_values += [feature["contribution"] for feature in modality["features"]]
        expected_values += [feature["distance"] for feature in modality["distinguishing_features"]]
    assert len(expected_values) == 30
    values = find_unescaped(r'class="number bar[^>]*>(.*?)<', panel_text)
    assert values == [f"{value:.4f}" for value in expected_values]


@pytest.mark.parametrize("versions", ["at=old&before=input/unusual", "at=input/unusual&before=old"])
def test_explanation_with_pair_in_one_version_explains_it_there(client, versions):
    panel_text = client.get(f"/explain?word=owl&word2=lion&{versions}").text
    assert "At old/joint@" in panel_text
    assert "input/unusual@0 has no word" in panel_text


def test_explanation_with_unknown_word_returns_message_as_text(client):
    response = client.get("/explain?word=owl&word2=lions&at=old")
    assert (response.status_code, response.mimetype) == (404, "text/plain")
    assert response.text.endswith("has no word 'lions'. Did you mean 'lion'?")
