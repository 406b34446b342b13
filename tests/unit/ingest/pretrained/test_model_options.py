"""Tests of the inputs that are rejected before a model is loaded."""

import pytest

from support.reading import read_vectors
from wordstrata import InputError


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (["owl"], {"encoder": "encoder", "prompt": 1}, "prompt.* must be a string"),
        (["owl"], {"encoder": "encoder", "revision": ""}, "revision.* must be a branch"),
        (["owl"], {"prototypes": True, "revision": "main"}, r"--revision\) does not apply"),
        ({"owl": [1, 2]}, {"prompt": ""}, r"--prompt\) does not apply"),
    ],
)
def test_read_modality_invalid_prompt_or_revision_raises(source, options, message):
    with pytest.raises(InputError, match=message):
        read_vectors(source, **options)


def test_read_modality_image_directory_with_prompt_raises(tmp_path):
    with pytest.raises(InputError, match=r"--prompt\) does not apply"):
        read_vectors(tmp_path, prompt="a")


def test_read_modality_directory_without_subdirectories_raises(write_file, tmp_path):
    write_file("1.jpg", b"")
    with pytest.raises(InputError, match="one subdirectory of images for each word"):
        read_vectors(tmp_path)
