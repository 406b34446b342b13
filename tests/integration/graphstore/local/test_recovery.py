"""Tests that a local workspace opens after its server has failed, in any release.

A start takes seconds, so a test may go on to use its server for another scenario.
"""

import resource
import tarfile

import numpy as np
import psutil
import pytest

from support.local_server import TWO_WORD_VECTORS, count_meanings, kill_server, wait_until
from support.paths import DATA_DIRECTORY
from support.store import get_server_process
from wordstrata import StoreError, Workspace
from wordstrata.core.progress import ignore_progress
from wordstrata.graphstore.archive import Archive
from wordstrata.graphstore.local.server import LocalServer
from wordstrata.graphstore.local.server_directory import ServerDirectory

pytestmark = pytest.mark.neo4j


@pytest.fixture
def directory(tmp_path):
    yield tmp_path / "workspace"
    for workspace_directory in tmp_path.iterdir():
        kill_server(workspace_directory)


@pytest.fixture
def local_workspace(directory):
    with Workspace(directory) as workspace:
        yield workspace


def assert_neo4j_5_store_is_intact(workspace, directory, exit_cause):
    """Extract a workspace of Neo4j 5.26 whose server ended by `exit_cause`, and read and write."""
    with tarfile.open(DATA_DIRECTORY / f"format_5_{exit_cause}.tar.xz") as tar_file:
        tar_file.extractall(directory)
    # The repair of the transaction log must ignore other files beside it.
    (directory / "neo4j-store/data/transactions/neo4j/neostore.transaction.db.0.bak").touch()
    archive, log = Archive.open(DATA_DIRECTORY / "format_5.backup"), workspace.log()
    assert log["ref"].tolist() == list(archive)
    assert log["hash"].tolist() == [content.graph.compute_hash() for content in archive.values()]
    assert workspace.verify().problems == []
    assert workspace.ingest(TWO_WORD_VECTORS, "new").changed


def kill_supervisor(workspace_directory):
    """Kill the supervisor, and return the server's process."""
    process = get_server_process(workspace_directory)
    (supervisor := process.parent()).kill()
    psutil.wait_procs([supervisor])
    return process


def test_workspace_of_neo4j_5_server_on_full_disk_is_intact(local_workspace, directory):
    """After the full disk, an orderly stop left a transaction log that 0.5.0 cannot recover."""
    assert_neo4j_5_store_is_intact(local_workspace, directory, "disk_full")


@pytest.mark.slow
def test_workspace_of_killed_neo4j_5_server_is_intact_and_finishes_deletion_after_move(
    local_workspace, directory
):
    assert_neo4j_5_store_is_intact(local_workspace, directory, "killed")
    process = get_server_process(directory)
    supervisor = process.parent()
    supervisor.suspend()  # It cannot start the reclamation before it finds the directory moved.
    try:
        local_workspace.delete("input/new")
        assert local_workspace.server_status().reclaiming
        moved_directory = directory.rename(directory.with_name("moved"))
    finally:
        supervisor.resume()

    archive = Archive.open(DATA_DIRECTORY / "format_5.backup")
    with Workspace(moved_directory) as moved_workspace:
        log = moved_workspace.log()
        assert log["ref"].tolist() == list(archive)
        assert not process.is_running()
        ref, content = next(iter(archive.items()))
        assert np.array_equal(moved_workspace.vectors(ref), content.graph.vectors)
        moved_workspace.close()  # The reclamation would yield to this client.
        wait_until(lambda: not moved_workspace.server_status().reclaiming)
        assert count_meanings(moved_workspace) == log["words"].sum()


@pytest.mark.slow
def test_unsupervised_server_without_client_is_replaced(local_workspace, directory):
    local_workspace.ingest(TWO_WORD_VECTORS, "new")
    local_workspace.close()
    process = kill_supervisor(directory)
    # This idle timeout is shorter than a start takes.
    LocalServer(directory, idle_seconds=1).start(ignore_progress)
    assert local_workspace.log()["ref"].iloc[-1] == "input/new@0"
    assert local_workspace.server_status().running
    replacement_process = get_server_process(directory)
    assert replacement_process != process

    local_workspace.close()
    wait_until(lambda: not replacement_process.is_running())
    assert not local_workspace.server_status().running
    assert b" Stopped." in ServerDirectory(directory / "neo4j-store").read_log()


@pytest.mark.slow
def test_unsupervised_server_is_used_while_it_has_a_client_and_killed_on_panic(
    local_workspace, directory
):
    """A server that 0.5.0 started is treated in the same way."""
    assert_neo4j_5_store_is_intact(local_workspace, directory, "stopped")
    process = kill_supervisor(directory)
    assert local_workspace.log()["ref"].iloc[-1] == "input/new@0"
    assert get_server_process(directory) == process
    process.rlimit(resource.RLIMIT_FSIZE, (1, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    with pytest.raises(StoreError, match="next command restarts"):
        local_workspace.tag("input/new", "v2")
    assert not local_workspace.server_status().running

    assert local_workspace.tag("input/new", "v2").previous is None
    assert local_workspace.log()["tags"].iloc[-1] == ["input/new", "v2"]
