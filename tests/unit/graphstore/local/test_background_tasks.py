"""Tests of when a supervisor starts its background processes, which are recorded and not run."""

from types import SimpleNamespace
from unittest import mock

import pytest

from wordstrata.graphstore.local import background_tasks, server_directory
from wordstrata.graphstore.local.aot_cache import AotCache
from wordstrata.graphstore.local.background_tasks import BackgroundTasks
from wordstrata.graphstore.local.reclaimer import compute_pause
from wordstrata.graphstore.local.server_directory import STARTED_MESSAGE, ServerDirectory


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.setattr(server_directory, "_MIN_RECLAMATION_BYTES", 0)
    directory = ServerDirectory(tmp_path)
    directory.log_file.write_bytes(STARTED_MESSAGE)
    return directory


@pytest.fixture
def popen(monkeypatch):
    popen = mock.Mock()
    popen.return_value.poll.return_value = None
    monkeypatch.setattr(background_tasks, "subprocess", SimpleNamespace(Popen=popen, DEVNULL=None))
    return popen


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(AotCache, "can_build", lambda self: True)
    return AotCache(tmp_path / "jars", (), "key")


def test_update_starts_one_reclaimer_after_a_delay_and_retries_a_failure_later(directory, popen):
    clock = mock.Mock()
    tasks = BackgroundTasks(directory, None, clock)
    directory.reclamation_file.touch()
    start_counts = []
    for time, exit_code in [(0, None), (2, None), (3, None), (4, None), (5, 1), (64, 1), (65, 1)]:
        clock.return_value, popen.return_value.poll.return_value = time, exit_code
        tasks.start_due_tasks(0)
        start_counts.append(popen.call_count)
    assert start_counts == [0, 0, 1, 1, 1, 1, 2]
    tasks.close()
    popen.return_value.kill.assert_called_once()


def test_update_starts_one_builder_once_the_server_is_idle(directory, popen, cache):
    tasks = BackgroundTasks(directory, cache)
    tasks.start_due_tasks(2)
    assert not popen.called
    tasks.start_due_tasks(3)
    tasks.start_due_tasks(4)
    tasks.close()
    assert popen.call_count == 1
    assert not popen.return_value.kill.called


@pytest.mark.parametrize("has_started", [False, True])
def test_close_starts_builder_only_if_the_server_had_started(directory, popen, cache, has_started):
    if not has_started:
        directory.log_file.unlink()
    BackgroundTasks(directory, cache).close()
    assert popen.called == has_started


def test_update_failure_to_start_a_process_does_not_reach_the_supervisor(directory, popen, cache):
    popen.side_effect = OSError
    BackgroundTasks(directory, cache).start_due_tasks(3)
    assert popen.called


@pytest.mark.parametrize(
    ("batch_seconds", "age_seconds", "expected"), [(0.25, 0, 1.25), (3, 120, 2), (0.25, 121, 0)]
)
def test_compute_pause_is_proportional_bounded_and_zero_when_overdue(
    batch_seconds, age_seconds, expected
):
    assert compute_pause(batch_seconds, age_seconds) == expected
