"""Tests of the ahead-of-time caches' keys, verification and removal, on small stand-in files."""

import os
import time

import pytest

from wordstrata.graphstore.local import aot_cache
from wordstrata.graphstore.local.aot_cache import AotCache, has_cache_option

CONTENT = b"classes and profiles"
DAY_SECONDS = 24 * 3600


@pytest.fixture
def jar_file(tmp_path):
    (tmp_path / "jars").mkdir()
    (jar_file := tmp_path / "jars/neo4j.jar").write_bytes(b"jar")
    return jar_file


@pytest.fixture
def cache(jar_file):
    cache = AotCache.for_server(jar_file.parent, [])
    cache.directory.mkdir()
    return cache


def publish_content(cache):
    (path := cache.directory / "output").write_bytes(CONTENT)
    cache.publish_file(path)
    return cache.find_file()


def create_old_file(path, age_seconds):
    path.touch()
    os.utime(path, (time.time() - age_seconds,) * 2)
    return path


def test_for_server_key_depends_on_jars_and_compiler_but_not_on_heap(cache, jar_file):
    assert publish_content(cache).read_bytes() == CONTENT
    assert AotCache.for_server(jar_file.parent, ["-Xmx8g", "-XX:+UseG1GC"]) == cache
    assert not AotCache.for_server(jar_file.parent, ["-XX:TieredStopAtLevel=1"]).find_file()
    os.utime(jar_file, (100, 100))
    assert not AotCache.for_server(jar_file.parent, []).find_file()


def test_for_server_key_depends_on_runtime_but_not_on_its_path(jar_file, tmp_path, monkeypatch):
    def compute_key(directory_name, release):
        (java_home := tmp_path / directory_name).joinpath("lib").mkdir(parents=True)
        (java_home / "lib/modules").touch()
        (java_home / "release").write_text(release)
        monkeypatch.setattr(aot_cache, "JAVA_HOME", java_home)
        return AotCache.for_server(jar_file.parent, []).key

    assert compute_key("a", "25.0.1") == compute_key("b", "25.0.1") != compute_key("c", "25.0.2")


@pytest.mark.parametrize("content", [b"", CONTENT[:-1], CONTENT.replace(b"and", b"anD")])
def test_find_file_truncated_or_corrupt_file_is_deleted(cache, content):
    (path := publish_content(cache)).write_bytes(content)
    assert cache.find_file() is None
    assert not path.exists()


def test_find_file_read_only_directory_returns_file(cache, monkeypatch):
    def refuse_write(path):
        raise PermissionError(path)

    path = publish_content(cache)
    monkeypatch.setattr(os, "utime", refuse_write)
    assert cache.find_file() == path


def test_caches_are_removed_beyond_the_two_latest_and_after_an_unused_week(cache):
    create_old_file(cache.directory / "older-0.aot", 2 * DAY_SECONDS)
    newer_path = create_old_file(cache.directory / "newer-0.aot", DAY_SECONDS)
    path = publish_content(cache)
    assert set(cache.directory.iterdir()) == {path, newer_path}
    for unused_path in (path, newer_path):
        create_old_file(unused_path, 8 * DAY_SECONDS)
    assert cache.find_file() == path
    assert set(cache.directory.iterdir()) == {path}


@pytest.mark.parametrize("limit_name", ["_MIN_FREE_DISK_BYTES", "_MIN_AVAILABLE_MEMORY_BYTES"])
def test_can_build_needs_resources_and_an_hour_after_a_failure(cache, monkeypatch, limit_name):
    monkeypatch.setattr(aot_cache, "_MIN_FREE_DISK_BYTES", 0)
    monkeypatch.setattr(aot_cache, "_MIN_AVAILABLE_MEMORY_BYTES", 0)
    create_old_file(cache.failure_file, 3_500)
    assert not cache.can_build()
    create_old_file(cache.failure_file, 3_700)
    assert cache.can_build()
    monkeypatch.setattr(aot_cache, limit_name, 1 << 60)
    assert not cache.can_build()


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("-XX:AOTMode=off", True),
        ("-XX:AOTCache=own.aot", True),
        ("-XX:AOTCacheOutput=own.aot", True),
        ("-Xshare:off", True),
        ("-XX:SharedArchiveFile=own.jsa", True),
        ("-XX:-AOTReplayTraining", False),
        ("-Xmx8g", False),
    ],
)
def test_has_cache_option_matches_options_that_exclude_the_cache(option, expected):
    assert has_cache_option(["-Dx=1", option]) == expected
