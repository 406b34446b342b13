""".npy and .npz files."""

import gzip
import io

import numpy as np
import pytest

from support.reading import read_vectors
from support.source_formats import MATRIX, VECTORS, WORDS
from wordstrata import InputError


def create_npy():
    """Return `MATRIX` as a big-endian float64 .npy file."""
    np.save(stream := io.BytesIO(), MATRIX.astype(">f8"))
    return stream.getvalue()


@pytest.fixture(params=["a.npy", "a.npy.gz"])
def npy_path(request, write_file):
    is_compressed = request.param.endswith(".gz")
    return write_file(request.param, gzip.compress(create_npy()) if is_compressed else create_npy())


def test_read_modality_npy_takes_words_from_row_words_or_word_list(npy_path, write_file):
    counted_words = "".join(f"{word} {9 - index}\n" for index, word in enumerate(WORDS))
    assert read_vectors(npy_path, row_words=write_file("vocab.txt", counted_words)) == VECTORS
    assert read_vectors(npy_path, selected_words=WORDS) == VECTORS


def test_read_modality_npy_with_row_words_applies_word_list(npy_path):
    vectors = read_vectors(npy_path, row_words=WORDS, selected_words=["emu"])
    assert vectors == {"emu": VECTORS["emu"]}


def test_read_modality_npy_without_words_raises(npy_path):
    with pytest.raises(InputError, match="--row-words"):
        read_vectors(npy_path)


def test_read_modality_npy_with_too_few_words_raises(npy_path):
    with pytest.raises(InputError, match=r"its 5 words.*\(6, 3\)"):
        read_vectors(npy_path, selected_words=WORDS[1:])


def test_read_modality_truncated_npy_raises(write_file):
    with pytest.raises(InputError, match="is truncated"):
        read_vectors(write_file("a.npy", create_npy()[:-8]), row_words=WORDS)


def test_read_modality_npz_with_words_and_vectors_returns_vectors(tmp_path):
    np.savez(tmp_path / "a.npz", words=WORDS, vectors=MATRIX)
    assert read_vectors(tmp_path / "a.npz") == VECTORS


def test_read_modality_npz_with_object_array_raises(tmp_path):
    np.savez(tmp_path / "a.npz", words=np.array(WORDS, object), vectors=MATRIX)
    with pytest.raises(InputError, match="unpickled"):
        read_vectors(tmp_path / "a.npz")


def test_read_modality_npz_without_words_raises(tmp_path):
    np.savez(tmp_path / "a.npz", MATRIX)
    with pytest.raises(InputError, match="'words' and 'vectors', not 'arr_0'"):
        read_vectors(tmp_path / "a.npz")
