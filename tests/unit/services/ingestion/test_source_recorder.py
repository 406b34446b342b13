"""The names and hashes that are recorded for each kind of source."""

import hashlib
import os
import subprocess
from threading import Event

import pytest

from wordstrata.ingest.pretrained.image_directory import index_image_directory
from wordstrata.ingest.row_filter import RowFilter
from wordstrata.services.ingestion.source_recorder import abbreviate_home, hash_file, record_sources


def record_source(source):
    with record_sources({"source": [source], "words": [None]}, "utf-8") as get_sources:
        [[record]] = get_sources().values()
    return record


@pytest.mark.parametrize("size", [0, 1, 2**23 + 1])
def test_record_sources_hashes_file_bytes(write_file, size):
    content = b"a" * size
    record = record_source(write_file("a.vec.gz", content))
    assert (record.name, record.size) == ("a.vec.gz", size)
    assert record.sha256 == hashlib.sha256(content).hexdigest()


def test_record_sources_with_file_changed_during_reading_has_no_hash(write_file):
    with record_sources({"source": [write_file("a.vec", "a")]}, "utf-8") as get_sources:
        write_file("a.vec", "ab")
        assert get_sources()["source"][0].sha256 is None


def test_record_sources_reads_neither_pipe_nor_generator(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert record_source(tmp_path / "pipe").sha256 is None
    words = (word for word in ["owl"])
    assert record_source(words).path == "generator"
    assert list(words) == ["owl"]


def test_record_sources_with_link_in_parent_directory_keeps_its_name(write_file, tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "a.vec").symlink_to(write_file("blob", "a"))
    assert record_source(tmp_path / "scripts" / ".." / "a.vec").name == "a.vec"


def test_hash_file_after_stop_returns_none(write_file):
    (stop_event := Event()).set()
    assert hash_file(write_file("a.vec", "a"), stop_event) is None


@pytest.mark.parametrize(
    ("home", "path", "expected"),
    [
        ("/home/ann", "/home/ann/data/a.vec", "~/data/a.vec"),
        ("/home/ann", "/home/anna/a.vec", "/home/anna/a.vec"),
        ("/home/ann", "data/a.vec", "data/a.vec"),
        ("/", "/data/a.vec", "/data/a.vec"),
    ],
)
def test_abbreviate_home_replaces_only_home_directory(monkeypatch, home, path, expected):
    monkeypatch.setenv("HOME", home)
    assert abbreviate_home(path) == expected


def test_image_index_hash_equals_hash_of_sha256sum_listing(tmp_path):
    for name in ("owl/2.png", "owl/10.png", "owl-b/1.png", "Cat/1.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    command = "LC_ALL=C; sha256sum */* | sha256sum"
    output = subprocess.check_output(["/bin/sh", "-c", command], cwd=tmp_path, text=True)
    assert index_image_directory(tmp_path, RowFilter()).compute_hash() == output.split()[0]
