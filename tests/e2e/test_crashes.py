"""Commands that are killed or run out of disk space. benchmarks/crashes.py tries many more."""

import pytest

from support.crash_experiment import CrashExperiment, RecoveryAction
from support.fault_injection import Fault, FaultKind

PUBLISH_VERSION = "wordstrata.graphstore.version_writer.publish_version"
CLOSE_CONNECTION = "wordstrata.graphstore.connection.Connection.close"
READ_VECTORS = "wordstrata.graphstore.version_reader.VersionReader.read_vectors"


@pytest.fixture(scope="module")
def experiment(local_server, local_test_server):
    """An experiment on the shared local server, which later modules use after its restart."""
    local_test_server.delete_all()
    experiment = CrashExperiment(local_server.workspace_directory.parent)
    with experiment.workspace:
        experiment.prepare_inputs(word_count=120)
        yield experiment


# This test is first, so that the others plan their statements on the server that remains.
@pytest.mark.slow
def test_ingest_with_torn_transaction_log_and_stop_loses_nothing(experiment):
    fault = Fault(FaultKind.FILE_SIZE_LIMIT, free_bytes=30_000)
    error = experiment.run_trial("ingest", fault, RecoveryAction.FREE_DISK_AND_STOP)
    assert "File too large" in error
    assert "next command restarts" in error


@pytest.mark.parametrize(
    ("command", "kind", "function_name", "expected_error"),
    [
        ("backup", FaultKind.KILL_CLIENT, READ_VECTORS, "killed"),
        ("backup", FaultKind.FILE_SIZE_LIMIT, READ_VECTORS, "latest.zip: File too large"),
        # Call 3 is inside the second step's transaction, after the first of its two versions.
        ("train", FaultKind.KILL_CLIENT, PUBLISH_VERSION, "killed"),
        pytest.param(
            "train",
            FaultKind.KILL_SERVER,
            PUBLISH_VERSION,
            "Neo4j has stopped",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_command_after_fault_loses_nothing(
    experiment, command, kind, function_name, expected_error
):
    fault = Fault(kind, function_name, call_index=3, free_bytes=10_000)
    assert expected_error in experiment.run_trial(command, fault, RecoveryAction.FREE_DISK)


def test_delete_killed_after_unpublishing_loses_nothing(experiment):
    fault = Fault(FaultKind.KILL_CLIENT, CLOSE_CONNECTION)
    assert experiment.run_trial("delete", fault, RecoveryAction.FREE_DISK) == "killed"
