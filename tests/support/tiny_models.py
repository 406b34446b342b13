"""Tiny text and image models in local directories, and inputs for them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import torch
from PIL import Image
lazy import timm
lazy from transformers import BertConfig, BertModel, BertTokenizer

from wordstrata.ingest.pretrained import feature_cache
from wordstrata.ingest.pretrained.imagenet import ImageNetCatalogue

TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "owl", "emu", "cod", "yak", "query", ":"]
HUB_IMAGE_MODEL = "test_resnet.r160_in1k"

_load_catalogue_once = cache(ImageNetCatalogue.from_pretrained)


def patch_model_caches(monkeypatch, cache_directory):
    """Cache features in `cache_directory`, and load the ImageNet classes once for each process."""
    # Setting WORDSTRATA_CACHE instead would also hide Neo4j's jars.
    monkeypatch.setattr(feature_cache, "get_cache_directory", lambda: cache_directory)
    monkeypatch.setattr(ImageNetCatalogue, "from_pretrained", _load_catalogue_once)


def save_text_model(directory, seed=0, dtype=torch.float32):
    """Save a one-layer BERT without a pooler, whose weights are exact in bfloat16."""
    torch.manual_seed(seed)
    config = BertConfig(
        vocab_size=len(TOKENS),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        initializer_range=0.5,
    )
    BertModel(config, add_pooling_layer=False).bfloat16().to(dtype).save_pretrained(directory)
    vocabulary = {token: index for index, token in enumerate(TOKENS)}
    BertTokenizer(vocab=vocabulary).save_pretrained(directory)
    return str(directory)


def save_image_model(directory, seed=0):
    """Save timm's smallest vision transformer with random weights."""
    torch.manual_seed(seed)
    timm.models._hub.save_for_hf(timm.create_model("test_vit"), directory, safe_serialization=True)
    return str(directory)


def save_word_images(parent_directory, *words, file_name="1.png"):
    """Create a directory with one image for each word, whose pixels depend only on the word."""
    directory = Path(mkdtemp(dir=parent_directory))
    for word in words:
        pixels = np.random.default_rng(list(word.encode())).integers(0, 256, (8, 8, 3), np.uint8)
        (directory / word).mkdir()
        Image.fromarray(pixels).save(directory / word / file_name)
    return directory


def make_image(seed, size=(240, 180)):
    """Return an image of 12 by 9 randomly coloured blocks."""
    blocks = np.random.default_rng(seed).integers(0, 256, (9, 12, 3), np.uint8)
    return Image.fromarray(blocks).resize(size, Image.Resampling.NEAREST)


def save_image(path, image, **save_options):
    """Write a Pillow image or raw bytes to `path`, creating its parent directories."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(image, bytes):
        path.write_bytes(image)
    else:
        image.save(path, **save_options)
    return path


def update_json(path, **changes):
    """Set top-level keys of a JSON file."""
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@dataclass(frozen=True)
class ModelKind:
    """`save_model(directory, seed)` and `create_source(parent_directory, *words)` for one kind."""

    save_model: Callable
    create_source: Callable


MODEL_KINDS = {
    "text": ModelKind(save_text_model, lambda _, *words: list(words)),
    "image": ModelKind(save_image_model, save_word_images),
}
