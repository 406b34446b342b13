"""Tests of named benchmarks, which are downloaded from a server on the loopback interface."""

import pytest

from support.file_server import SEMSIM_CONTENT, serve_semsim
from wordstrata import InputError
from wordstrata.ingest.benchmarks.downloads import resolve_benchmark_file


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serve_semsim(tmp_path) as mirror:
        yield mirror


def resolve_ratings(name):
    return resolve_benchmark_file("ratings", name, "utf-8").path


def test_resolve_benchmark_file_corrupt_cache_is_downloaded_again(mirror):
    resolve_ratings("semsim").write_bytes(SEMSIM_CONTENT[:-5])
    assert resolve_ratings("semsim").read_bytes() == SEMSIM_CONTENT


def test_resolve_benchmark_file_wrong_checksum_is_not_cached(mirror, tmp_path):
    mirror.served_file.write_bytes(SEMSIM_CONTENT.replace(b"5", b"3"))
    with pytest.raises(InputError, match="wrong SHA-256"):
        resolve_ratings("semsim")
    assert [path for path in tmp_path.glob("cache/**/*") if path.is_file()] == []


def test_resolve_benchmark_file_failed_download_names_cache_path(mirror):
    mirror.served_file.unlink()
    with pytest.raises(InputError, match=r"HTTPError. Save that file as .*benchmarks.pairs\.txt"):
        resolve_ratings("semsim")


def test_resolve_benchmark_file_invalid_url_is_not_reported_as_checksum(mirror, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("WORDSTRATA_BENCHMARKS_URL", "hash-mirror")
        with pytest.raises(InputError, match="ValueError"):
            resolve_ratings("semsim")


def test_resolve_benchmark_file_existing_file_takes_precedence(mirror, write_file):
    path = write_file("semsim", "a b 1")
    assert resolve_ratings("semsim").samefile(path)
    assert mirror.requested_paths == []


def test_resolve_benchmark_file_unknown_name_lists_known_names(mirror):
    with pytest.raises(InputError, match="'semsim', 'vissim'"):
        resolve_ratings("semsin")
    assert mirror.requested_paths == []
