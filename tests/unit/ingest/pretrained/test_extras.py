"""Tests of the error for a missing optional dependency."""

import shlex
import sys

import pytest

from support.reading import read_vectors
from wordstrata import InputError


def test_read_modality_missing_extra_gives_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match="from the extra `models`") as error_info:
        read_vectors(["owl"], encoder="encoder")
    command = shlex.split(str(error_info.value).partition("Run: ")[2])
    assert command[:4] == [sys.executable, "-m", "pip", "install"]
    packages = [requirement.partition(">=")[0] for requirement in command[4:]]
    assert packages == ["pillow", "sentence-transformers", "timm"]
