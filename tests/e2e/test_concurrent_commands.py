"""Several processes that train and read the same workspace at once."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

from support.fault_injection import start_command
from support.store import count_orphan_nodes, get_version_hashes

TRAIN_COMMAND = ["train", "hmsge", "--device", "cpu"]


def test_train_concurrently_shows_only_complete_versions_and_one_owner_per_name(
    run_cli, workspace_with_inputs, neo4j_server
):
    training_finished = Event()

    def check_new_versions():
        checked_refs = set()
        with neo4j_server.connect_workspace() as workspace:
            while not training_finished.wait(0.2):
                for ref in set(workspace.log()["ref"]) - checked_refs:
                    assert len(workspace.neighbours("w01", ref)) == 10
                    assert workspace.diff(ref, ref).edges_kept == 10 * len(workspace.vectors(ref))
                    checked_refs.add(ref)
        return checked_refs

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(check_new_versions) for _ in range(3)]
        try:
            trainers = [
                start_command([*TRAIN_COMMAND, "--name", name, "--seed", seed])
                for name, seed in (("unique", "0"), ("contested", "0"), ("contested", "1"))
            ]
            errors = [wait_for_result().error for wait_for_result in trainers]
        finally:
            training_finished.set()
    assert all(reader.result() for reader in readers)
    has_failed = [error is not None for error in errors]
    assert has_failed in ([False, False, True], [False, True, False])
    assert "'contested'" in errors[has_failed.index(True)]
    unique_hashes, contested_hashes = (
        get_version_hashes(workspace_with_inputs, name) for name in ("unique", "contested")
    )
    assert (unique_hashes == contested_hashes) == (errors[1] is None)
    assert (len(workspace_with_inputs.log()), count_orphan_nodes(neo4j_server)) == (14, 0)
