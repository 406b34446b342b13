"""Kill the client, kill the server or fill the disk during each command that writes."""

import argparse
import shutil
from collections import Counter
from itertools import count, cycle, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measurement import print_row

from support.crash_experiment import COMMANDS, CrashExperiment, RecoveryAction
from support.fault_injection import Fault, FaultKind

_MAX_ATTEMPT_COUNT = 4  # A short command often ends before its fault takes effect.
_MAX_VOLUME_BYTES = 4 << 30


def run_trials(experiment: CrashExperiment, kinds: list[FaultKind], trial_count: int) -> None:
    """Inject random faults until `trial_count` have made a command fail. All are checked."""
    rng, failure_counts, trial_numbers = np.random.default_rng(0), Counter(), count(1)
    cases = cycle(product(kinds, COMMANDS))
    while failure_counts.total() < trial_count:
        kind, command = next(cases)
        for _ in range(_MAX_ATTEMPT_COUNT):
            fault = Fault(
                kind,
                call_index=int(rng.integers(experiment.count_sessions(command))),
                delay_seconds=rng.uniform(0, 0.02),
                free_bytes=int(10 ** rng.uniform(0, 6)) if rng.random() < 0.8 else 0,
            )
            recovery_action = rng.choice(list(RecoveryAction))
            error = experiment.run_trial(command, fault, recovery_action)
            print_row(next(trial_numbers), command, kind, recovery_action.name, error)
            if error:
                failure_counts[command, kind] += 1
                break
    print_row("Command", *kinds)
    for command in COMMANDS:
        print_row(command, *(failure_counts[command, kind] for kind in kinds))


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument(
        "--volume",
        type=Path,
        help="a file system of 1 to 4 GB that may be filled; by default, a file size limit is used",
    )
    arguments = parser.parse_args()
    if arguments.volume and shutil.disk_usage(arguments.volume).total > _MAX_VOLUME_BYTES:
        parser.error("--volume must be a separate file system of at most 4 GB")
    disk_fault = FaultKind.FULL_DISK if arguments.volume else FaultKind.FILE_SIZE_LIMIT
    with TemporaryDirectory(dir=arguments.volume) as directory:
        experiment = CrashExperiment(Path(directory))
        try:
            experiment.prepare_inputs(word_count=600)
            kinds = [disk_fault, FaultKind.KILL_CLIENT, FaultKind.KILL_SERVER]
            run_trials(experiment, kinds, arguments.trials)
        finally:
            experiment.workspace.server_stop()


if __name__ == "__main__":
    main()
