"""Tests of process identification and timeouts, on a child process that waits for input."""

import itertools
import json
import os
import socket
import subprocess
import sys

import psutil
import pytest

from wordstrata import StoreError, Workspace
from wordstrata.graphstore.local import server_directory, supervisor
from wordstrata.graphstore.local.server import SERVER_TIMEOUT_SECONDS, LocalServer
from wordstrata.graphstore.local.server_directory import ServerDirectory
from wordstrata.graphstore.local.server_process import ServerProcess, find_server_process

WAIT_SCRIPT = "input()"
READY_SCRIPT = "print(flush=True); input()"
LISTEN_SCRIPT = """
import socket
listener, connections = socket.create_server(("127.0.0.1", 0)), []
print(listener.getsockname()[1], flush=True)
listener.settimeout(120)
for _ in range(2):
    connections.append(listener.accept())
    print(flush=True)
input()
"""
CONNECT_SCRIPT = """
import socket, sys
connection = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
input()
"""
IGNORE_SIGTERM_SCRIPT = (
    "import signal; signal.signal(15, signal.SIG_IGN); print(flush=True); input()"
)


@pytest.fixture
def directory(tmp_path):
    directory = ServerDirectory(tmp_path / "neo4j-store")
    directory.path.mkdir()
    directory.password_file.write_text("secret")
    return directory


def start_python(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    return psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_server_stop_stale_process_id_is_not_signalled(directory, tmp_path):
    with start_python(WAIT_SCRIPT) as unrelated_process:
        (directory.path / "server.json").write_text(
            f'{{"pid": {unrelated_process.pid}, "port": 1}}'
        )
        assert not Workspace(tmp_path).server_stop().running
        unrelated_process.communicate(b"\n")
    assert unrelated_process.returncode == 0


def test_stop_process_that_ignores_sigterm_raises_after_timeout(directory, tmp_path):
    clock = itertools.count(step=SERVER_TIMEOUT_SECONDS).__next__
    with start_python(IGNORE_SIGTERM_SCRIPT, directory.compute_process_marker()) as process:
        process.stdout.readline()
        directory.write_state(process.pid, 1)
        with pytest.raises(StoreError, match=f"process {process.pid}.* did not stop"):
            LocalServer(tmp_path, clock=clock).stop()
        process.communicate(b"\n")


def test_wait_until_idle_timeout_counts_from_last_use(directory, monkeypatch):
    monkeypatch.setattr(supervisor, "POLL_INTERVAL_SECONDS", 0)
    directory.last_used_file.touch()
    os.utime(directory.last_used_file, (100, 100))
    times, idle_times = itertools.count(step=10), []
    with start_python(WAIT_SCRIPT) as process:
        supervisor.wait_until_idle(directory, process, 60, idle_times.append, clock=times.__next__)
        process.communicate(b"\n")
    # 170 is the first time that is over 60 seconds after the last use.
    assert next(times) == 180
    assert idle_times[-2:] == [50, 60]


def test_wait_until_idle_with_client_lists_connections_at_longer_interval(directory, monkeypatch):
    monkeypatch.setattr(supervisor, "POLL_INTERVAL_SECONDS", 0)
    client_states = iter([True, True, False, False])
    monkeypatch.setattr(ServerProcess, "has_clients", lambda server: next(client_states))
    directory.last_used_file.touch()
    os.utime(directory.last_used_file, (0, 0))
    clock, idle_times = itertools.count(step=5).__next__, []
    with start_python(READY_SCRIPT, directory.compute_process_marker()) as process:
        process.stdout.readline()
        directory.write_state(process.pid, 1)
        supervisor.wait_until_idle(directory, process, 4, idle_times.append, clock=clock)
        process.communicate(b"\n")
    # The client is found at 5 and 15 seconds, and not at 25 and 30.
    assert (idle_times, clock()) == ([0] * 5, 35)


def test_has_foreground_clients_ignores_children_of_the_supervisor(directory):
    """This process acts as the supervisor, and its children as the server and the reclaimer."""
    with start_python(LISTEN_SCRIPT, directory.compute_process_marker()) as process:
        port = int(process.stdout.readline())
        directory.write_state(process.pid, port)
        server = find_server_process(directory)
        with start_python(CONNECT_SCRIPT, str(port)) as reclaimer:
            process.stdout.readline()
            assert server.has_clients()
            assert not server.has_foreground_clients()
            with socket.create_connection(("127.0.0.1", port)):
                process.stdout.readline()
                assert server.has_foreground_clients()
            reclaimer.communicate(b"\n")
        process.communicate(b"\n")


def test_request_reclamation_needs_reclaimer_and_disk_space_and_keeps_its_age(
    directory, tmp_path, monkeypatch
):
    server = LocalServer(tmp_path)
    with start_python(WAIT_SCRIPT, directory.compute_process_marker()) as process:
        for supervisor_state in ({}, {"supervisor": os.getpid()}):  # Those of earlier releases.
            state = {"pid": process.pid, "port": 1, **supervisor_state}
            directory.state_file.write_text(json.dumps(state))
            assert not server.request_reclamation()
        os.utime(directory.reclamation_file, (100, 100))
        directory.write_state(process.pid, 1)
        assert server.request_reclamation()
        assert directory.reclamation_file.stat().st_mtime == 100
        monkeypatch.setattr(server_directory, "_MIN_RECLAMATION_BYTES", 1 << 60)
        assert not server.request_reclamation()
        process.communicate(b"\n")
