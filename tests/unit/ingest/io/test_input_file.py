"""Validation of a user's path and encoding."""

import pytest

from wordstrata import InputError
from wordstrata.ingest.io.input_file import InputFile


def test_from_path_directory_raises(tmp_path):
    with pytest.raises(InputError, match="is a directory"):
        InputFile.from_path(tmp_path)


def test_from_path_unknown_encoding_raises(tmp_path):
    with pytest.raises(InputError, match=r"--encoding.*'utf-9'"):
        InputFile.from_path(tmp_path / "a.txt", "utf-9")
