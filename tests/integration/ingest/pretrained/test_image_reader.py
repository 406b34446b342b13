"""Tests of image directories, with real timm models."""

import numpy as np
import pytest
import torch
from PIL import ExifTags, Image

from support import model_libraries
from support.reading import read_source, read_vectors
from support.samples import compute_cosines
from support.tiny_models import HUB_IMAGE_MODEL, make_image, save_image
from wordstrata import InputError
from wordstrata.ingest.pretrained import image_decoder

pytestmark = pytest.mark.models

HIGH_QUALITY = {"quality": 98, "subsampling": 0}


@pytest.fixture
def image_root(tmp_path):
    return tmp_path / "images"


def count_images(image_root, encoder=HUB_IMAGE_MODEL):
    """Return the number of images that are used, and the number that are encoded."""
    counts = read_source(image_root, encoder=encoder).report.pictures
    return counts["used"], counts["encoded"]


def test_read_modality_image_directory_gives_mean_of_timm_features(image_root):
    file_names_by_word = {
        "cat": ["1.jpg", "2.JPG"],
        "dog": ["1.png", "more/3.webp"],
        "ice cream": [f"{index}.jpg" for index in range(20)],  # More than one batch.
    }
    paths_by_word = {
        word: [image_root / word / file_name for file_name in file_names]
        for word, file_names in file_names_by_word.items()
    }
    for seed, path in enumerate(path for paths in paths_by_word.values() for path in paths):
        save_image(path, make_image(seed))
    save_image(image_root / "dog/2.jpg", paths_by_word["cat"][0].read_bytes()[:-900])
    for name in ("cat/._1.jpg", ".DS_Store", "cat/Thumbs.db", "cat/notes.txt", "emu/a.jpg", "x.md"):
        save_image(image_root / name, b"not an image")
    for name in (".ipynb_checkpoints/1.jpg", "cat/.ipynb_checkpoints/1.jpg"):
        save_image(image_root / name, make_image(99))

    result = read_source(image_root, encoder=HUB_IMAGE_MODEL)

    timm = model_libraries.timm
    model = timm.create_model(HUB_IMAGE_MODEL, pretrained=True, num_classes=0).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    with torch.no_grad():
        expected_vectors = [
            model(torch.stack([transform(Image.open(path)) for path in paths])).mean(0).numpy()
            for paths in paths_by_word.values()
        ]
    assert result.modality.words == list(paths_by_word)
    np.testing.assert_allclose(result.modality.vectors, expected_vectors, atol=1e-4)
    reasons = {entry["item"]: entry["reason"] for entry in result.report.skipped}
    assert set(reasons) == {"dog/2.jpg", "cat/notes.txt", "emu/a.jpg", "emu", "x.md"}
    assert "truncated" in reasons["dog/2.jpg"]


def test_read_modality_same_image_in_other_modes_gives_similar_vectors(image_root):
    image, exif = make_image(0), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    grey_image, rotated_image = image.convert("L"), image.rotate(90, expand=True)
    save_image(image_root / "rgb/a.jpg", image, **HIGH_QUALITY)
    save_image(image_root / "cmyk/a.jpg", image.convert("CMYK"), **HIGH_QUALITY)
    save_image(image_root / "rgba/a.png", image.convert("RGBA"))
    save_image(image_root / "rotated/a.jpg", rotated_image, exif=exif, **HIGH_QUALITY)
    save_image(image_root / "large/a.jpg", make_image(0, (2400, 1800)), **HIGH_QUALITY)
    save_image(image_root / "grey/a.png", grey_image)
    grey16_pixels = np.asarray(grey_image).astype(np.uint16) * 257
    save_image(image_root / "grey16/a.png", Image.fromarray(grey16_pixels))
    save_image(image_root / "sideways/a.jpg", rotated_image, **HIGH_QUALITY)
    save_image(image_root / "transparent/a.png", Image.new("RGBA", (50, 50), (9, 200, 9, 0)))
    save_image(image_root / "white/a.gif", Image.new("L", (1, 60_000), 255))

    modality = read_source(image_root, encoder="resnet18.a1_in1k").modality

    cosines = compute_cosines(modality.vectors - modality.vectors.mean(0))

    def get_cosine(first_word, second_word):
        return cosines[modality.words.index(first_word), modality.words.index(second_word)]

    assert get_cosine("grey", "grey16") > 0.9
    assert get_cosine("transparent", "white") > 0.9
    for word in ("cmyk", "rgba", "rotated", "large"):
        assert get_cosine("rgb", word) > 0.9
    assert get_cosine("rgb", "sideways") < 0.7


def test_read_modality_cached_content_is_not_encoded_again(image_root):
    cat_path = save_image(image_root / "cat/1.jpg", make_image(1))
    save_image(image_root / "dog/1.jpg", make_image(2))
    assert count_images(image_root) == (2, 2)
    assert count_images(image_root) == (2, 0)
    cat_path.rename(cat_path.with_name("renamed.jpg"))
    save_image(image_root / "dog/1.jpg", make_image(3))
    assert count_images(image_root) == (2, 1)


def test_read_modality_changed_weights_miss_cache(image_root, tmp_path):
    save_image(image_root / "cat/1.jpg", make_image(1))
    timm = model_libraries.timm
    model = timm.create_model(HUB_IMAGE_MODEL, pretrained=True)
    assert count_images(image_root) == (1, 1)
    for _ in range(2):
        next(model.parameters()).data *= 2
        timm.models._hub.save_for_hf(model, tmp_path / "model", safe_serialization=True)
        assert count_images(image_root, str(tmp_path / "model")) == (1, 1)


def test_read_modality_only_oversized_image_raises_with_reason(image_root, monkeypatch):
    save_image(image_root / "cat/1.jpg", make_image(1))
    monkeypatch.setattr(image_decoder, "MAX_PIXELS", 1_000)
    with pytest.raises(InputError, match=r"no usable image.*cat/1.jpg: .* over 1,000 pixels"):
        read_vectors(image_root, encoder=HUB_IMAGE_MODEL)
