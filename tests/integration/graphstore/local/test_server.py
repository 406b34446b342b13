"""Tests of a local workspace's Neo4j server. They share one, since a start takes seconds."""

import resource
import shutil
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from support.local_server import (
    OUTBOUND_SETTINGS,
    TWO_WORD_VECTORS,
    count_meanings,
    kill_server,
    list_local_addresses,
    wait_until,
)
from support.store import get_server_process
from wordstrata import Concat, InputError, StoreError, Workspace
from wordstrata.graphstore.local import provisioning

pytestmark = pytest.mark.neo4j


@dataclass
class StartedServer:
    """A server, the error of its failed first start, and the statuses of two that then raced."""

    directory: Path
    first_error: str
    was_running_after_error: bool
    statuses: list

    @property
    def uri(self):
        return self.statuses[0].uri


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A new workspace with a non-ASCII path and a small heap, created in the C locale."""
    directory = tmp_path_factory.mktemp("local") / "my zoö"

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    def start_server():
        with Workspace(directory) as workspace:
            return workspace.server_start()

    try:
        command = [sys.executable, "-m", "wordstrata", "server", "start", "--workspace", directory]
        result = subprocess.run(command, preexec_fn=limit_file_size, capture_output=True, text=True)
        was_running = Workspace(directory).server_status().running
        with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor() as executor:
            patch.setenv("LC_ALL", "C")
            patch.setenv("WORDSTRATA_IDLE_MINUTES", "45")
            patch.setenv("WORDSTRATA_JAVA_OPTIONS", "-Xmx150m -XX:+UseSerialGC", prepend=" ")
            futures = [executor.submit(start_server) for _ in range(2)]
            with Workspace(directory) as workspace:
                workspace.ingest(TWO_WORD_VECTORS, "first")
        statuses = [future.result() for future in futures]
        yield StartedServer(directory, result.stderr, was_running, statuses)
    finally:
        kill_server(directory)


@pytest.fixture
def local_workspace(server):
    with Workspace(server.directory) as workspace:
        yield workspace


def test_server_start_failed_first_start_reports_cause_and_is_retried(server):
    assert "Error: Neo4j did not start" in server.first_error
    assert "File too large" in server.first_error
    assert not server.was_running_after_error


@pytest.mark.slow
def test_server_start_with_port_taken_chooses_another(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener, Workspace(tmp_path) as workspace:
        taken_port = listener.getsockname()[1]
        port_pairs = [provisioning._find_free_ports(), (taken_port, 0)]
        monkeypatch.setattr(provisioning, "_find_free_ports", port_pairs.pop)
        try:
            assert workspace.server_start().running
            assert not port_pairs
        finally:
            workspace.server_stop()


def test_server_start_with_other_collector_and_heap_uses_aot_cache(server):
    mapped_paths = [region.path for region in get_server_process(server.directory).memory_maps()]
    assert any(path.endswith(".aot") for path in mapped_paths)


def test_server_start_concurrent_first_commands_share_one_server(server):
    first_status, second_status = server.statuses
    assert first_status.running
    assert first_status == second_status


def test_server_start_opens_only_loopback_bolt_port(server):
    bolt_port = int(server.uri.rpartition(":")[2])
    addresses = list_local_addresses(get_server_process(server.directory))
    assert addresses == {(socket.SOCK_STREAM, "127.0.0.1", bolt_port)}


def test_server_start_new_directory_is_private_and_ignored_by_git(server):
    assert stat.S_IMODE(server.directory.stat().st_mode) == 0o700
    assert (server.directory / ".gitignore").read_text() == "*\n"


def test_server_start_password_is_not_on_command_lines(server, local_workspace):
    process = get_server_process(server.directory)
    command_lines = " ".join(process.cmdline() + process.parent().cmdline())
    assert local_workspace.server_password() not in command_lines


def test_server_start_idle_minutes_reach_supervisor(server):
    assert str(45 * 60.0) in get_server_process(server.directory).parent().cmdline()


def test_connect_without_password_raises(server):
    with pytest.raises(StoreError, match="refused the login"):
        Workspace.connect(server.uri).log()


def test_connect_with_default_password_of_neo4j_raises(server):
    with pytest.raises(StoreError, match="refused the login"):
        Workspace.connect(server.uri, ("neo4j", "neo4j")).log()


def test_server_start_outbound_settings_are_disabled(local_workspace):
    settings = local_workspace.cypher("SHOW SETTINGS $names YIELD value", names=OUTBOUND_SETTINGS)
    assert settings["value"].tolist() == ["false"] * len(OUTBOUND_SETTINGS)


@pytest.mark.parametrize(
    ("url_template", "message"),
    [("file:///../password", r"urls. is false"), ("http://{address}", "ip_blocklist")],
)
def test_cypher_load_csv_is_blocked(server, local_workspace, url_template, message):
    url = url_template.format(address=server.uri.removeprefix("bolt://"))
    with pytest.raises(InputError, match=message):
        local_workspace.cypher("LOAD CSV FROM $url AS row RETURN row", url=url)


@pytest.mark.slow
def test_delete_with_small_heap_frees_name_at_once_and_space_in_background(server, local_workspace):
    expected_count = count_meanings(local_workspace) + 500
    vectors = np.random.default_rng(0).standard_normal((500, 4))
    source = [f"w{index}" for index in range(len(vectors))], vectors
    local_workspace.ingest(source, "text")
    local_workspace.train(Concat(neighbours=200), "dense", modalities=["text"], device="cpu")
    supervisor = get_server_process(server.directory).parent()
    supervisor.suspend()  # Postpones the reclamation.
    try:
        assert local_workspace.delete("dense").versions == ["dense/joint@0"]
        local_workspace.delete("input/text")
        assert local_workspace.server_status().reclaiming
        assert count_meanings(local_workspace) == expected_count + 500
        local_workspace.ingest(source, "text")
        assert count_meanings(local_workspace) == expected_count + 1_000
    finally:
        supervisor.resume()
    local_workspace.close()
    wait_until(lambda: not local_workspace.server_status().reclaiming)
    assert count_meanings(local_workspace) == expected_count

    local_workspace.delete("input/text")
    assert not local_workspace.server_reclaim().reclaiming
    assert count_meanings(local_workspace) == expected_count - 500


@pytest.mark.slow
def test_workspace_copied_while_running_has_own_server_until_deleted(
    server, local_workspace, tmp_path, request
):
    copy_directory = tmp_path / "copy"
    request.addfinalizer(lambda: kill_server(copy_directory))
    original_process = get_server_process(server.directory)
    shutil.copytree(server.directory, copy_directory)
    with Workspace(copy_directory) as copied_workspace:
        assert not copied_workspace.server_stop().running
        assert original_process.is_running()
        # Neo4j recovers the copy from its transaction log, as it does after a kill.
        assert copied_workspace.log().equals(local_workspace.log())
        copied_workspace.tag("input/first", "copied")
        assert copied_workspace.neighbours("owl", "copied")["word"].tolist() == ["cat"]

    process = get_server_process(copy_directory)
    assert process != original_process
    shutil.rmtree(copy_directory)
    wait_until(lambda: not process.is_running())
    assert not copy_directory.exists()
