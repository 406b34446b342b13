"""Time `evaluate --rdm` on stacks of subjects' matrices, beside rsatoolbox."""

import argparse
import json
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
from measurement import measure_python_process, measure_seconds, print_row, time_call
from scipy.spatial.distance import pdist
from uv import find_uv_bin
from workspaces import open_temporary_workspace

from wordstrata import Workspace

SIZES = ((92, 16), (720, 12), (1_854, 30))
"""The numbers of words and of subjects."""


def report_stack(
    workspace: Workspace, directory: Path, word_count: int, subject_count: int
) -> None:
    """Print the times and the scores of one synthetic stack."""
    rng = np.random.default_rng(0)
    words = [f"w{index:04}" for index in range(word_count)]
    latent_vectors = rng.normal(size=(word_count, 50))
    text, visual, *responses = (
        latent_vectors + rng.normal(size=(subject_count + 2, *latent_vectors.shape))
    ).astype(np.float32)
    stack_path, vectors_path = directory / "stack.npz", directory / "vectors.npy"
    stack = np.array([pdist(vectors, "cosine") for vectors in responses], np.float32)
    np.savez(stack_path, words=words, rdms=stack)
    np.save(vectors_path, text)
    refs = [
        workspace.ingest((words, vectors), f"{name}{word_count}").ref
        for name, vectors in (("text", text), ("visual", visual))
    ]
    workspace.evaluate(refs[0], rdm=refs[1])  # Neither side's time includes its imports.
    seconds, scores = time_call(partial(workspace.evaluate, refs[0], rdm=stack_path))
    partition_seconds = measure_seconds(
        partial(workspace.evaluate, *refs, rdm=stack_path, partition=True)
    )
    options = ("--rdm", stack_path, "--workspace", directory / "workspace")
    cli_figures = measure_python_process("-m", "wordstrata", "evaluate", refs[0], *options)
    script = Path(__file__).with_name("rsatoolbox_job.py")
    command = [find_uv_bin(), "run", "--quiet", "--script", script, vectors_path, stack_path]
    peer_seconds, *peer_scores = json.loads(subprocess.check_output(command))
    own_scores = scores.loc[0, ["score", "noise_ceiling_low", "noise_ceiling_high"]].tolist()
    deviation = np.abs(np.subtract(own_scores, peer_scores)).max()
    timings = (seconds, peer_seconds, *cli_figures, partition_seconds)
    print_row(word_count, subject_count, *timings, f"{deviation:.0e}")


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-words", type=int, default=2_000, help="omit larger stacks")
    max_word_count = parser.parse_args().max_words
    timing_titles = ("Python, s", "rsatoolbox, s", "CLI, s", "CLI, MB", "Two, partitioned, s")
    print_row("Words", "Subjects", *timing_titles, "Largest difference")
    with open_temporary_workspace() as (workspace, directory):
        for word_count, subject_count in SIZES:
            if word_count <= max_word_count:
                report_stack(workspace, directory, word_count, subject_count)


if __name__ == "__main__":
    main()
