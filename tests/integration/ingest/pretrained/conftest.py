"""Fixtures for the tests of pretrained models."""

import pytest

# The hub client reads its timeout at import, which must therefore follow `pytest_configure`.
lazy from support.tiny_models import MODEL_KINDS, patch_model_caches, save_text_model


@pytest.fixture(autouse=True)
def model_caches(monkeypatch, tmp_path):
    patch_model_caches(monkeypatch, tmp_path / "cache")


@pytest.fixture
def text_model(tmp_path):
    """The directory of a tiny text model."""
    return save_text_model(tmp_path / "text_model")


@pytest.fixture(params=["text", "image"])
def model_kind(request):
    """Each `ModelKind` in turn."""
    return MODEL_KINDS[request.param]
