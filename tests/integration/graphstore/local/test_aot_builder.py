"""Tests of the background builder. The tests' own cache comes from a complete build."""

import os
import sys

import psutil
import pytest

from support.local_server import wait_until
from wordstrata.core.progress import ignore_progress
from wordstrata.graphstore.local import aot_builder
from wordstrata.graphstore.local.aot_cache import AotCache
from wordstrata.graphstore.local.jar_cache import fetch_jars

pytestmark = pytest.mark.neo4j


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A missing cache in a temporary cache directory, which links to the real jars."""
    real_directory = fetch_jars(ignore_progress)
    (tmp_path / "cache").mkdir()
    (jar_directory := tmp_path / "cache" / real_directory.name).symlink_to(real_directory)
    monkeypatch.setenv("WORDSTRATA_CACHE", str(jar_directory.parent))
    return AotCache.for_server(jar_directory, [])


def start_builder(cache, script="pass"):
    """Start a builder in its own session, after running `script` in its process."""
    script = (
        f"import sys; from {aot_builder.__name__} import *; {script};"
        "build_in_background(AotCache.for_server(Path(sys.argv[1]), []))"
    )
    return psutil.Popen([sys.executable, "-c", script, cache.jar_directory], start_new_session=True)


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_builder_runs_alone_at_lowest_priority_until_its_directory_is_deleted(cache):
    (abandoned_directory := cache.directory / "scratch-killed").mkdir(parents=True)
    with start_builder(cache) as builder:
        try:
            wait_until(lambda: len(builder.children(recursive=True)) == 2)
            processes = [builder, *builder.children(recursive=True)]
            assert {os.sched_getscheduler(process.pid) for process in processes} == {os.SCHED_IDLE}
            assert not abandoned_directory.exists()
            with pytest.raises(aot_builder.Timeout):
                aot_builder.build_cache(cache, wait=False)
        finally:
            cache.directory.rename(cache.directory.with_name("deleted"))
    wait_until(lambda: all(map(has_exited, processes)))
    assert not cache.directory.exists()


def test_builder_failure_is_logged_and_postpones_the_next_build(cache):
    with start_builder(cache, "LocalServer.start = lambda *arguments: 1 / 0") as builder:
        assert builder.wait() == 0
    assert "ZeroDivisionError" in cache.failure_file.read_text()
    assert not any(cache.directory.glob("*/"))
    assert not cache.can_build()
