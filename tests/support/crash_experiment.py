"""Check that a command that fails loses nothing, stores nothing partial, and can be retried."""

import shutil
from contextlib import suppress
from enum import Enum, auto

import numpy as np
import pandas as pd

from support.fault_injection import free_disk, run_command
from support.synthetic import make_clustered_features
from wordstrata import HMSGE, StoreError, Workspace

COMMANDS = {
    "ingest": "ingest {directory}/new.npz --modality text --replace",
    "annotate": "annotate {directory}/attributes.csv",
    "train": "train hmsge --name new --device cpu --dimensions 16 --iterations 1",
    "edge link": "edge link w1 w20 --at base --tag fixed",
    "tag": "tag base/text@0 first",
    "evaluate": "evaluate base --ratings {directory}/ratings.csv --resamples 0",
    "delete": "delete base",
    "prune": "prune",
    "backup": "backup {directory}/output/latest.zip",
    "restore": "restore {directory}/base.zip",
}
_VERSION_COUNTS_AFTER_STEPS = (0, 2, 4, 5, 6)  # Of the command "train".
_STATE_QUERY = """
MATCH (v:GraphVersion) RETURN 'version ' + v.ref + ' ' + v.hash + ' ' + v.weight_hash AS item
UNION ALL MATCH (t:VersionTag)-->(v) WHERE v.run <> 'new' RETURN t.name + ' -> ' + v.ref AS item
UNION ALL MATCH (v)-->(s:VersionScore) RETURN v.ref + ' scores ' + s.score AS item
UNION ALL MATCH (w:VocabularyWord) WHERE w.rank IS NOT NULL RETURN w.text + ' ' + w.rank AS item
"""
_ORPHAN_QUERY = """
RETURN COUNT { (:DraftVersion) } AS drafts, COUNT { (:Meaning) } - reduce(
  sum = 0, words IN COLLECT { MATCH (v:GraphVersion) RETURN v.words } | sum + words) AS meanings
"""


class RecoveryAction(Enum):
    """What the user does after a failed command, before the workspace is checked."""

    FREE_DISK = auto()
    FREE_DISK_AND_STOP = auto()
    RESTART_ON_FULL_DISK = auto()


class CrashExperiment:
    """A local workspace in `directory`, which is reset to the same content before each command."""

    def __init__(self, directory):
        self._directory = directory
        self._workspace_directory = directory / "workspace"
        self._expected_states = {}
        self._session_counts = {}
        self._initial_state = None
        self.workspace = Workspace(self._workspace_directory)

    def prepare_inputs(self, word_count):
        """Store two modalities and a run, back them up, and write the commands' input files."""
        words = [f"w{index}" for index in range(word_count)]
        features = make_clustered_features(word_count, 64)
        for modality, vectors in features.items():
            self.workspace.ingest((words, vectors), modality)
        self.workspace.train(HMSGE(dimensions=16, iterations=1), "base", device="cpu")
        self.workspace.backup(self._directory / "base.zip")
        self._initial_state = self._read_state()
        np.savez(self._directory / "new.npz", words=words, vectors=features["text"] + 1)
        table = pd.DataFrame({"word": words, "word2": np.roll(words, 1), "rank": range(word_count)})
        table.to_csv(self._directory / "ratings.csv", index=False, header=False)
        table[["word", "rank"]].to_csv(self._directory / "attributes.csv", index=False)
        (self._directory / "output").mkdir()

    def count_sessions(self, command):
        """Return the number of database sessions that `command` opens without a fault."""
        self._record_expected_state(command)
        return self._session_counts[command]

    def run_trial(self, command, fault, recovery_action):
        """Run `command` with `fault`, check the workspace, and return the error message or None."""
        self._record_expected_state(command)
        expected_state = self._expected_states[command]
        description = f"{command}, {fault}, {recovery_action}"
        self._reset_store(command)
        state_before = self._read_state()
        error = self._run_command(command, fault).error
        self._apply_recovery_action(recovery_action if error else RecoveryAction.FREE_DISK)

        state_after = self._read_state()  # This next command must recover without help.
        assert not self.workspace.verify().problems, f"A version is corrupt: {description}"
        assert error or state_after == expected_state, f"A success was lost: {description}"
        if command == "train":
            is_atomic = (
                state_before <= state_after <= expected_state
                and len(state_after - state_before) in _VERSION_COUNTS_AFTER_STEPS
            )
        else:
            is_atomic = state_after in (state_before, expected_state)
        assert is_atomic, f"Not atomic: {description}, {sorted(state_after ^ state_before)[:5]}"
        if command == "backup":
            self._check_backup(expected_state, description)

        if state_after != expected_state:
            retry_error = self._retry_command(command).error
            assert retry_error is None, f"The retry failed: {description}, {retry_error}"
        assert self._read_state() == expected_state, f"The retry's result differs: {description}"
        self.workspace.server_reclaim()
        assert not self.workspace.cypher(_ORPHAN_QUERY).to_numpy().any(), f"Orphans: {description}"
        return error

    def _record_expected_state(self, command):
        if command not in self._expected_states:
            self._reset_store(command)
            result = self._run_command(command)
            assert result.error is None, f"{command} failed without a fault: {result.error}"
            self._expected_states[command] = self._read_state()
            self._session_counts[command] = result.call_count

    def _apply_recovery_action(self, recovery_action):
        if recovery_action == RecoveryAction.RESTART_ON_FULL_DISK:
            self.workspace.server_stop()
            with suppress(StoreError):
                self.workspace.log()
        free_disk(self._workspace_directory)
        if recovery_action == RecoveryAction.FREE_DISK_AND_STOP:
            self.workspace.server_stop()

    def _retry_command(self, command):
        if self.workspace.cypher("MATCH (r:TrainingRun {name: 'new'}) RETURN r").empty:
            return self._run_command(command)
        return run_command(self._workspace_directory, ["resume", "new", "--device", "cpu"])

    def _check_backup(self, expected_state, description):
        """Check that the output is a complete backup, with no temporary file beside it."""
        paths = list((self._directory / "output").iterdir())
        assert [path.name for path in paths] == ["latest.zip"], f"Temporary files: {description}"
        self._erase_store()
        self.workspace.restore(paths[0])
        assert self._read_state() == expected_state, f"The backup is incomplete: {description}"

    def _run_command(self, command, fault=None):
        arguments = [part.format(directory=self._directory) for part in COMMANDS[command].split()]
        return run_command(self._workspace_directory, arguments, fault)

    def _read_state(self):
        return set(self.workspace.cypher(_STATE_QUERY)["item"])

    def _erase_store(self):
        self.workspace.server_reclaim()
        self.workspace.cypher("MATCH (n:!WordstrataStore) DETACH DELETE n", write=True)

    def _reset_store(self, command):
        shutil.copy(self._directory / "base.zip", self._directory / "output/latest.zip")
        if command == "restore":
            self._erase_store()
        elif self._read_state() != self._initial_state:
            self._erase_store()
            self.workspace.restore(self._directory / "base.zip")
