"""Tests of jar downloads, from a Maven repository on the loopback interface."""

import hashlib

import pytest

from support.file_server import serve_file
from wordstrata import StoreError
from wordstrata.core.progress import ignore_progress
from wordstrata.graphstore.local.jar_cache import fetch_jars

JAR_CONTENT = b"classes"


@pytest.fixture
def served_jar(tmp_path):
    """The path of the repository's only jar."""
    jar_path = "org/example/part/1.0/part-1.0.jar"
    with serve_file(tmp_path, jar_path, JAR_CONTENT, "WORDSTRATA_MAVEN_MIRROR") as mirror:
        yield mirror.served_file


@pytest.fixture
def lock_file(write_file):
    checksum = hashlib.sha256(JAR_CONTENT).hexdigest()
    return write_file("jars.lock", f"org.example:part:1.0 {checksum}\n")


def read_fetched_jars(lock_file):
    return [path.read_bytes() for path in fetch_jars(ignore_progress, lock_file).glob("*.jar")]


def test_fetch_jars_cached_jar_is_not_downloaded_again(served_jar, lock_file):
    assert read_fetched_jars(lock_file) == [JAR_CONTENT]
    served_jar.unlink()
    assert read_fetched_jars(lock_file) == [JAR_CONTENT]


def test_fetch_jars_corrupt_download_is_discarded_and_retried(served_jar, lock_file):
    served_jar.write_bytes(JAR_CONTENT[:4])
    with pytest.raises(StoreError, match="wrong SHA-256"):
        read_fetched_jars(lock_file)
    served_jar.write_bytes(JAR_CONTENT)
    assert read_fetched_jars(lock_file) == [JAR_CONTENT]


def test_fetch_jars_failed_download_suggests_mirror(served_jar, lock_file):
    served_jar.unlink()
    with pytest.raises(StoreError, match=r"Cannot download .*WORDSTRATA_MAVEN_MIRROR"):
        read_fetched_jars(lock_file)
