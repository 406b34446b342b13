"""Tests of the model identity and the word details that ingested versions record."""

import io
import shutil
from functools import partial

import numpy as np
import pytest
from PIL import ExifTags, Image

from support import model_libraries
from support.model_libraries import load_sentence_transformer
from support.reading import read_vectors
from support.tiny_models import (
    HUB_IMAGE_MODEL,
    MODEL_KINDS,
    TOKENS,
    make_image,
    patch_model_caches,
    save_image,
    save_image_model,
    save_text_model,
    save_word_images,
)
from wordstrata import ConflictError, InputError
from wordstrata.ingest.pretrained.models import DEFAULT_TEXT_MODEL

pytestmark = pytest.mark.models

FORMAT_6_PROPERTIES = "v.model_fingerprint, v.model_prompt, v.model_revision, v.added_words_hash"


@pytest.fixture(autouse=True)
def model_caches(monkeypatch, tmp_path):
    patch_model_caches(monkeypatch, tmp_path / "cache")


@pytest.fixture
def text_model(tmp_path):
    return save_text_model(tmp_path / "text_model")


def remove_fingerprints(neo4j_server):
    """Leave the versions with only the properties that 0.5.0 stored."""
    neo4j_server.run_query(f"MATCH (v:GraphVersion) REMOVE {FORMAT_6_PROPERTIES}")


def ingest_words(workspace, model_kind, directory, *words, **options):
    return workspace.ingest(model_kind.create_source(directory, *words), "m", **options)


@pytest.mark.parametrize("kind_name", MODEL_KINDS)
def test_ingest_add_with_retrained_model_raises(workspace, tmp_path, kind_name):
    model_kind = MODEL_KINDS[kind_name]
    encoder = model_kind.save_model(tmp_path / "encoder")
    ingest = partial(ingest_words, workspace, model_kind, tmp_path, encoder=encoder)
    assert ingest("owl").model == encoder
    assert ingest("emu", encoder=model_kind.save_model(tmp_path / "copy"), add=True).words == 2

    model_kind.save_model(tmp_path / "encoder", seed=1)
    with pytest.raises(InputError, match="weights or preprocessing"):
        ingest("cod", add=True)
    with pytest.raises(InputError, match="weights or preprocessing"):
        ingest("emu", add=True, replace=True)
    assert ingest("owl", "emu", replace=True).created
    assert ingest("cod", add=True).words == 3


@pytest.mark.parametrize(
    ("kind_name", "added_words"), [("text", ["emu"]), ("image", ["emu", "owl"])]
)
def test_ingest_version_without_fingerprint_replays_and_extends(
    workspace, neo4j_server, tmp_path, kind_name, added_words
):
    model_kind = MODEL_KINDS[kind_name]
    encoder = model_kind.save_model(tmp_path / "encoder")
    ingest = partial(ingest_words, workspace, model_kind, tmp_path, encoder=encoder)
    ingest("owl")
    remove_fingerprints(neo4j_server)
    for options in ({}, {"add": True}, {"replace": True}):
        assert not ingest("owl", **options).changed

    model_kind.save_model(tmp_path / "encoder", seed=1)
    for words in (["emu"], ["emu", "owl"]):
        with pytest.raises(InputError, match="reproduce"):
            ingest(*words, add=True, replace=True)
    model_kind.save_model(tmp_path / "encoder")
    result = ingest(*added_words, add=True)
    query = "MATCH (v:GraphVersion {ref: 'input/m@1'}) RETURN v.model_fingerprint"
    assert (result.words, workspace.cypher(query).iloc[0, 0]) == (2, result.fingerprint)


def test_ingest_add_without_fingerprint_reencodes_stored_glosses(
    workspace, neo4j_server, text_model, write_file
):
    ingest = partial(workspace.ingest, modality="m", encoder=text_model, glosses=True)
    ingest(write_file("a.csv", "word,gloss\nowl,emu cod\n"))
    remove_fingerprints(neo4j_server)
    assert ingest(write_file("b.csv", "word,gloss\nyak,cod\n"), add=True).words == 2


def test_ingest_add_without_fingerprint_trusts_tagged_timm_name(workspace, neo4j_server, tmp_path):
    workspace.ingest(save_word_images(tmp_path, "owl"), "m", encoder=HUB_IMAGE_MODEL)
    remove_fingerprints(neo4j_server)
    source = save_word_images(tmp_path, "emu")
    assert workspace.ingest(source, "m", encoder=HUB_IMAGE_MODEL, add=True).words == 2


def test_ingest_add_to_vectors_of_unknown_model_requires_equal_output(workspace, text_model):
    workspace.ingest({"owl": np.ones(16)}, "other")
    with pytest.raises(InputError, match="does not reproduce"):
        workspace.ingest(["emu"], "other", encoder=text_model, add=True)
    workspace.ingest(read_vectors(["owl"], encoder=text_model), "same")
    assert workspace.ingest(["emu"], "same", encoder=text_model, add=True).words == 2


def test_ingest_retrained_model_with_equal_vectors_requires_replace(workspace, text_model):
    workspace.ingest(["owl"], "m", encoder=text_model)
    transformers = model_libraries.transformers
    model = transformers.BertModel.from_pretrained(text_model, add_pooling_layer=False)
    model.embeddings.word_embeddings.weight.data[TOKENS.index("yak"), 0] += 1
    model.save_pretrained(text_model)
    with pytest.raises(ConflictError, match="another model"):
        workspace.ingest(["owl"], "m", encoder=text_model)
    assert workspace.ingest(["owl"], "m", encoder=text_model, replace=True).created
    assert workspace.ingest(["yak"], "m", encoder=text_model, add=True).words == 2


@pytest.mark.parametrize("add", [False, True])
def test_ingest_changed_image_details_are_stored_only_with_replace(workspace, tmp_path, add):
    options = {"encoder": save_image_model(tmp_path / "encoder"), "add": add}
    workspace.ingest(save_word_images(tmp_path, "owl"), "m", **options)
    renamed_source = save_word_images(tmp_path, "owl", file_name="2.png")
    result = workspace.ingest(renamed_source, "m", **options)
    assert (result.changed, result.skipped[0]["item"]) == (False, "glosses or picture details")
    assert workspace.ingest(renamed_source, "m", replace=True, **options).created
    assert not workspace.ingest(renamed_source, "m", replace=True, **options).changed
    paths = workspace.cypher("MATCH (m:Meaning) RETURN m.picture AS path")["path"]
    assert sorted(paths) == ["owl/1.png", "owl/2.png"]


def test_ingest_thumbnail_of_typical_image_survives_add_and_restore(
    workspace, neo4j_server, tmp_path
):
    root, exif = tmp_path / "images", Image.Exif()
    exif[ExifTags.Base.Artist] = "A private name"
    metadata = {"exif": exif, "comment": "A private name"}
    save_image(root / "cat1/outlier.jpg", make_image(9))
    save_image(root / "cat1/typical.jpg", make_image(1), **metadata)
    save_image(root / "cat2/typical.jpg", make_image(1), **metadata, quality=90)
    options = {"encoder": HUB_IMAGE_MODEL, "aliases": {"cat1": "cat", "cat2": "cat"}}
    workspace.ingest(root, "visual", **options)
    shutil.rmtree(tmp_path / "cache")
    save_image(root / "dog/1.jpg", make_image(2))
    assert workspace.ingest(root, "visual", add=True, **options).words == 2

    workspace.backup(tmp_path / "backup")
    neo4j_server.delete_all()
    workspace.close()
    workspace.restore(tmp_path / "backup")

    [[path, image_count, thumbnail, model_name], _] = workspace.cypher(
        """MATCH (v:GraphVersion {ref: 'input/visual@1'}), (m:Meaning {version: v.id})
        RETURN m.picture, m.pictures, m.thumbnail, v.model ORDER BY m.word"""
    ).to_numpy()
    assert path in ("cat1/typical.jpg", "cat2/typical.jpg")
    assert (image_count, model_name) == (3, HUB_IMAGE_MODEL)
    assert Image.open(io.BytesIO(bytes(thumbnail))).size == (128, 96)
    assert b"private" not in bytes(thumbnail)


def test_ingest_prompt_prefixes_texts_and_is_required_by_add(
    workspace, run_cli, write_file, text_model
):
    command = ["ingest", write_file("a.txt", "owl\n"), "--modality", "m", "--encoder", text_model]
    assert "prompt 'query: '" in run_cli(*command, "--prompt", "query: ").stdout
    expected_vectors = load_sentence_transformer(text_model).encode(["query: owl"])
    np.testing.assert_allclose(workspace.vectors("input/m"), expected_vectors, atol=1e-5)
    with pytest.raises(InputError, match="--prompt 'query: ', not ''"):
        workspace.ingest(["emu"], "m", encoder=text_model, add=True)
    assert workspace.ingest(["emu"], "m", encoder=text_model, add=True, prompt="query: ").words == 2


def test_ingest_version_from_before_default_prompts_suggests_empty_prompt(
    workspace, neo4j_server, tmp_path
):
    encoder = save_text_model(tmp_path / "e5-small")
    workspace.ingest(["owl"], "m", encoder=encoder, prompt="")
    remove_fingerprints(neo4j_server)
    with pytest.raises(ConflictError, match="--prompt ''"):
        workspace.ingest(["owl"], "m", encoder=encoder)
    with pytest.raises(InputError, match="--prompt ''"):
        workspace.ingest(["emu"], "m", encoder=encoder, add=True)
    assert workspace.ingest(["emu"], "m", encoder=encoder, add=True, prompt="").words == 2


def test_ingest_glosses_ignores_rounding_and_rejects_adding_terms(workspace, run_cli, write_file):
    words = ["owl", "crane", "a much longer term, which pads the batch"]
    workspace.ingest(words[:2], "text", glosses=True)
    workspace.ingest(words, "text", glosses=True, add=True)
    path = write_file("words.txt", "\n".join(words))
    output = run_cli("ingest", path, "--modality", "text", "--glosses").stdout
    assert "Already stored as input/text@1" in output
    assert "crane: n0" in output
    synsets = workspace.cypher("MATCH (m:Meaning {word: 'owl'}) RETURN m.synset")["m.synset"]
    assert synsets.tolist() == ["n01621127"] * 2
    with pytest.raises(InputError, match="was made by"):
        workspace.ingest(["emu"], "text", encoder=DEFAULT_TEXT_MODEL, add=True)
