"""Archives, and the limit on their decompressed size."""

import gzip
import lzma
import zipfile

import numpy as np
import pytest
from scipy.io import savemat

from support.reading import read_vectors
from wordstrata import InputError
from wordstrata.ingest.benchmarks.loader import load_benchmarks
from wordstrata.ingest.io import compression

COMPRESSIBLE_CONTENT = b"cat 1 2\n" + (b" " * 9_999 + b"\n") * 1_000
ZIP_FILE_NAMES = ["a.zip", "a.npz", "a.xlsx"]


@pytest.fixture(scope="module", params=["a.txt.gz", "a.txt.xz"])
def compressed_text_path(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("compressed") / request.param
    path.write_bytes((gzip if path.suffix == ".gz" else lzma).compress(COMPRESSIBLE_CONTENT))
    return path


def test_read_modality_stream_over_size_limit_raises(compressed_text_path, monkeypatch):
    monkeypatch.setattr(compression, "MIN_DECOMPRESSED_LIMIT_BYTES", 5_000_000)
    with pytest.raises(InputError, match="decompresses to over 5,000,000 bytes"):
        read_vectors(compressed_text_path)


def test_read_modality_stream_at_size_limit_returns_vectors(compressed_text_path, monkeypatch):
    monkeypatch.setattr(compression, "MIN_DECOMPRESSED_LIMIT_BYTES", len(COMPRESSIBLE_CONTENT))
    assert read_vectors(compressed_text_path) == {"cat": [1, 2]}


@pytest.mark.parametrize("name", ZIP_FILE_NAMES)
def test_read_modality_archive_over_size_limit_raises(tmp_path, monkeypatch, name):
    monkeypatch.setattr(compression, "MIN_DECOMPRESSED_LIMIT_BYTES", 5_000_000)
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", COMPRESSIBLE_CONTENT)
    with pytest.raises(InputError, match="decompresses to over 5,000,000 bytes"):
        read_vectors(tmp_path / name)


def test_load_benchmarks_mat_file_over_size_limit_raises(tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "MIN_DECOMPRESSED_LIMIT_BYTES", 1_000_000)
    savemat(tmp_path / "a.mat", {"a": {"b": np.zeros((500, 500))}}, do_compression=True)
    with pytest.raises(InputError, match="decompresses to over 1,000,000 bytes"):
        load_benchmarks((), (), (), tmp_path / "a.mat", list(map(str, range(500))), "utf-8")


@pytest.mark.parametrize("name", ZIP_FILE_NAMES)
def test_read_modality_encrypted_archive_raises(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("a.txt", "cat 1 2\n")
        archive.getinfo("a.txt").flag_bits |= 1
    with pytest.raises(InputError, match="is encrypted"):
        read_vectors(tmp_path / name)


def test_read_modality_path_inside_archive_reads_that_member(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("2d.txt", "cat 1 2\n")
        archive.writestr("more/3d.txt", "cat 1 2 3\n")
    assert read_vectors(tmp_path / "glove.zip/2d.txt") == {"cat": [1, 2]}
    assert read_vectors(tmp_path / "glove.zip/more/3d.txt") == {"cat": [1, 2, 3]}
