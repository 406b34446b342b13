"""Tests of model loading: revisions, fingerprints, precision, and code that must not run."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import torch

from support import model_libraries
from support.model_libraries import load_sentence_transformer
from support.reading import read_source, read_vectors
from support.tiny_models import (
    HUB_IMAGE_MODEL,
    save_image_model,
    save_text_model,
    save_word_images,
    update_json,
)
from wordstrata import InputError
from wordstrata.ingest.pretrained import text_encoder
from wordstrata.ingest.pretrained.image_encoder import ImageEncoder

pytestmark = pytest.mark.models


class MarkerPickle:
    """Creates `path` when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def save_module_configuration(directory):
    """Convert a plain transformer's directory to the layout of sentence-transformers."""
    load_sentence_transformer(directory).save(directory, create_model_card=False)


def test_read_modality_changed_text_pooling_changes_fingerprint(text_model):
    save_module_configuration(text_model)
    fingerprint = read_source(["owl"], encoder=text_model).report.fingerprint
    update_json(Path(text_model, "1_Pooling/config.json"), pooling_mode="cls")
    assert read_source(["owl"], encoder=text_model).report.fingerprint != fingerprint


def test_read_modality_changed_image_pooling_changes_fingerprint(tmp_path):
    encoder, source = save_image_model(tmp_path / "encoder"), save_word_images(tmp_path, "owl")
    fingerprint = read_source(source, encoder=encoder).report.fingerprint
    update_json(Path(encoder, "config.json"), model_args={"global_pool": "avg", "fc_norm": False})
    assert read_source(source, encoder=encoder).report.fingerprint != fingerprint


def test_image_encoder_other_device_changes_cache_key_but_not_fingerprint(tmp_path):
    name = save_image_model(tmp_path / "encoder")
    cpu_encoder, meta_encoder = (
        ImageEncoder.from_pretrained(name, None, device) for device in ("cpu", "meta")
    )
    assert cpu_encoder.fingerprint == meta_encoder.fingerprint
    assert cpu_encoder.cache_key != meta_encoder.cache_key


def test_encode_texts_several_calls_preserve_input_order(text_model, monkeypatch):
    texts = ["emu cod yak", "owl", "yak yak yak yak", "cod owl", "emu"]
    monkeypatch.setattr(text_encoder, "TEXTS_PER_CALL", 2)
    vectors = text_encoder.TextEncoder.from_pretrained(text_model, None, "cpu").encode_texts(
        texts, ""
    )
    expected_vectors = load_sentence_transformer(text_model).encode(texts)
    np.testing.assert_allclose(vectors, expected_vectors, atol=1e-5)


def test_read_modality_e5_and_its_saved_copy_get_query_prefix(tmp_path):
    name, copy_directory = "intfloat/e5-small-v2", str(tmp_path / "copy")
    model = load_sentence_transformer(name)
    model.save(copy_directory)
    hub_result = read_source(["owl"], encoder=name, revision="main")
    copy_result = read_source(["owl"], encoder=copy_directory)
    for result in (hub_result, copy_result):
        np.testing.assert_allclose(result.modality.vectors, model.encode(["query: owl"]), atol=1e-5)
    assert hub_result.report.fingerprint == copy_result.report.fingerprint
    assert (hub_result.report.model, hub_result.report.revision) == (name, "main")


@pytest.mark.parametrize("name", [HUB_IMAGE_MODEL, f"timm/{HUB_IMAGE_MODEL}"])
def test_read_modality_revision_reaches_hub_download(tmp_path, monkeypatch, name):
    revisions, download_file = set(), model_libraries.timm.models._hub.hf_hub_download

    def record_revision(*arguments, revision, **options):
        revisions.add(revision)
        return download_file(*arguments, revision=revision, **options)

    monkeypatch.setattr(model_libraries.timm.models._hub, "hf_hub_download", record_revision)
    report = read_source(save_word_images(tmp_path, "owl"), encoder=name, revision="main").report
    assert (report.model, report.revision, revisions) == (name, "main", {"main"})


def test_read_modality_revision_of_local_directory_raises(text_model):
    with pytest.raises(InputError, match=r"--revision.*is a local directory"):
        read_vectors(["owl"], encoder=text_model, revision="main")


def test_read_modality_directory_without_text_model_raises(tmp_path):
    with pytest.raises(InputError, match="as a sentence-transformers model"):
        read_vectors(["owl"], encoder=str(tmp_path))


def test_read_modality_unknown_image_model_raises(tmp_path):
    with pytest.raises(InputError, match="Cannot load 'no_such_model' as a timm model"):
        read_vectors(save_word_images(tmp_path, "cat"), encoder="no_such_model")


def test_read_modality_sentence_transformers_5_raises(text_model, monkeypatch):
    monkeypatch.setattr(model_libraries.sentence_transformers, "__version__", "5.1.0")
    with pytest.raises(InputError, match="version 6 or later"):
        read_vectors(["owl"], encoder=text_model)


def test_read_modality_bfloat16_checkpoint_computes_in_float32(text_model, tmp_path):
    bfloat16_model = save_text_model(tmp_path / "bfloat16", dtype=torch.bfloat16)
    words = ["owl", "emu cod"]
    assert read_vectors(words, encoder=bfloat16_model) == read_vectors(words, encoder=text_model)


def test_read_modality_reduced_precision_is_suspended_then_restored(tmp_path, model_kind):
    encoder, observed_settings = model_kind.save_model(tmp_path / "encoder"), set()
    operators = torch.backends.cuda.matmul, torch.backends.cudnn.conv, torch.backends.mkldnn.matmul

    def get_precision_settings():
        precisions = (operator.fp32_precision for operator in operators)
        return *precisions, torch.is_autocast_enabled("cpu")

    def record_precision_settings(module, *_):
        if isinstance(module, torch.nn.Linear):
            observed_settings.add(get_precision_settings())

    with ExitStack() as stack, torch.autocast("cpu", torch.bfloat16):
        for operator in operators:
            stack.callback(setattr, operator, "fp32_precision", operator.fp32_precision)
            operator.fp32_precision = "tf32"
        with torch.nn.modules.module.register_module_forward_hook(record_precision_settings):
            read_vectors(model_kind.create_source(tmp_path, "owl"), encoder=encoder)
        assert get_precision_settings() == ("tf32", "tf32", "tf32", True)
    assert observed_settings == {("ieee", "ieee", "ieee", False)}


def test_read_modality_pickled_code_in_weights_is_not_run(tmp_path, model_kind):
    directory, marker = Path(model_kind.save_model(tmp_path / "encoder")), tmp_path / "marker"
    (directory / "model.safetensors").unlink()
    torch.save({"weight": MarkerPickle(marker)}, directory / "pytorch_model.bin")
    with pytest.raises(InputError, match="Cannot load"):
        read_vectors(model_kind.create_source(tmp_path, "owl"), encoder=str(directory))
    assert not marker.exists()
    # Control: unpickling the same file does create the marker.
    torch.load(directory / "pytorch_model.bin", weights_only=False)
    assert marker.exists()


@pytest.mark.parametrize("hook", ["module", "model", "tokenizer"])
def test_read_modality_python_file_in_text_model_is_not_run(text_model, tmp_path, hook):
    directory, marker = Path(text_model), tmp_path / "marker"
    expected_vectors = read_vectors(["owl"], encoder=text_model)
    save_module_configuration(text_model)
    (directory / "custom.py").write_text(f"open({str(marker)!r}, 'w').close()\nclass Custom: ...\n")
    trust_options = {"trust_remote_code": True}
    update_json(
        directory / "sentence_bert_config.json",
        model_args=trust_options,
        tokenizer_args=trust_options,
        config_args=trust_options,
    )
    if hook == "module":
        modules = [{"idx": 0, "name": "0", "path": "", "type": "custom.Custom"}]
        (directory / "modules.json").write_text(json.dumps(modules))
        with pytest.raises(InputError, match="Cannot load"):
            read_vectors(["owl"], encoder=text_model)
    else:
        file_name, auto_map = {
            "model": ("config.json", dict.fromkeys(["AutoConfig", "AutoModel"], "custom.Custom")),
            "tokenizer": ("tokenizer_config.json", {"AutoTokenizer": ["custom.Custom"] * 2}),
        }[hook]
        update_json(directory / file_name, auto_map=auto_map)
        assert read_vectors(["owl"], encoder=text_model) == expected_vectors
    assert not marker.exists()


def test_read_modality_python_file_in_timm_model_is_not_run(tmp_path):
    directory, marker = Path(save_image_model(tmp_path / "encoder")), tmp_path / "marker"
    for file_name in ("custom.py", "hubconf.py", "__init__.py"):
        (directory / file_name).write_text(f"open({str(marker)!r}, 'w').close()\n")
    update_json(directory / "config.json", architecture="custom.Custom")
    with pytest.raises(InputError, match="Cannot load"):
        read_vectors(save_word_images(tmp_path, "owl"), encoder=str(directory))
    assert not marker.exists()
