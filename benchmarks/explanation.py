"""Time `explain`, beside a NumPy script that computes only its cosines and ranks from files."""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path

from measurement import measure_seconds, print_row
from workspaces import open_temporary_workspace

from support.synthetic import make_clustered_features
from wordstrata import Concat

_DIMENSIONS = 100
_REPEAT_COUNT = 5
_NUMPY_SCRIPT = """
import sys
import numpy as np

word, word2, *paths = sys.argv[1:]
for path in paths:
    with np.load(path) as arrays:
        vectors, indices = arrays["vectors"], np.searchsorted(arrays["words"], [word, word2])
    cosines = vectors[indices] @ vectors.T / np.linalg.norm(vectors, axis=1)
    print(cosines[0, indices[1]], (cosines >= cosines[[0, 1], indices[::-1], None]).sum(1) - 1)
"""


def measure_process_seconds(*arguments: object) -> float:
    """Return the median wall time of Python run with `arguments`."""
    command = [sys.executable, *map(str, arguments)]
    run_process = partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
    return measure_seconds(run_process, _REPEAT_COUNT)


def report_timings(word_count: int) -> None:
    """Print the timings for a near and a distant pair in a concatenation of two modalities."""
    words = [f"w{index:06}" for index in range(word_count)]
    with open_temporary_workspace() as (workspace, directory):
        for modality, vectors in make_clustered_features(word_count, _DIMENSIONS).items():
            workspace.ingest((words, vectors), modality)
        workspace.train(Concat(), "base")
        refs = ("base", "input/text", "input/visual")
        paths = [Path(directory, f"{index}.npz") for index in range(len(refs))]
        export_seconds = measure_seconds(lambda: list(map(workspace.export, refs, paths)))
        nearest_word = workspace.neighbours(words[0], "base", 1)["word"][0]
        for title, word2 in (("Nearest", nearest_word), ("Distant", words[-1])):
            pair = words[0], word2
            options = ("--at", "base", "--json", "--workspace", directory / "workspace")
            print_row(
                f"{word_count:,}",
                title,
                measure_seconds(partial(workspace.explain, *pair, "base"), _REPEAT_COUNT),
                measure_process_seconds("-m", "wordstrata", "explain", *pair, *options),
                measure_process_seconds("-c", _NUMPY_SCRIPT, *pair, *paths),
                export_seconds,
            )


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word_counts", type=int, nargs="*", default=[500, 20_000, 200_000])
    word_counts = parser.parse_args().word_counts
    print_row("Words", "Pair", "Python, s", "CLI, s", "NumPy script, s", "Export of its files, s")
    for word_count in word_counts:
        report_timings(word_count)


if __name__ == "__main__":
    main()
