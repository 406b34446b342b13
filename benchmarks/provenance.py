"""Time the hashing of a source during reading, and `describe`, on small and large generated files.

The peer is `sha256sum` run after reading, as a script that records provenance itself would do.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measurement import measure_seconds, print_row

from wordstrata import Concat, Workspace
from wordstrata.ingest.registry import read_modality
from wordstrata.services.ingestion.source_recorder import record_sources

WORD_COUNTS = (1_000, 100_000)
DIMENSIONS = 300
MAX_STORED_WORD_COUNT = 20_000
REPEAT_COUNT = 5


def write_vectors(path: Path, word_count: int) -> None:
    """Write `word_count` random vectors to `path`, as GloVe text."""
    vectors = np.random.default_rng(0).standard_normal((word_count, DIMENSIONS), np.float32)
    frame = pd.DataFrame(vectors.round(4), [f"w{index}" for index in range(word_count)])
    frame.to_csv(path, sep=" ", header=False)


def read_while_hashing(path: Path) -> None:
    """Read and hash `path` as `ingest` does."""
    with record_sources({"source": [path]}, "utf-8") as get_sources:
        read_modality(path)
        get_sources()


def read_then_hash(path: Path) -> None:
    """Read `path`, and then run `sha256sum` on it."""
    read_modality(path)
    subprocess.run(["sha256sum", path], check=True, capture_output=True)


def main() -> None:
    """Print the median seconds as a Markdown table."""
    headings = ("Words", "MB", "Read", "Read and hash", "Read, then sha256sum")
    print_row(*headings, "describe, Python", "describe, CLI")
    with TemporaryDirectory() as directory, Workspace(Path(directory, "store")) as workspace:
        try:
            for word_count in WORD_COUNTS:
                path, name = Path(directory, f"{word_count}.vec"), f"words{word_count}"
                write_vectors(path, word_count)
                workspace.ingest(path, name, limit=MAX_STORED_WORD_COUNT)
                workspace.train(Concat(), name, modalities=name)
                command = [sys.executable, "-m", "wordstrata", "describe", name]
                command += ["--workspace", str(Path(directory, "store"))]
                functions = (
                    partial(read_modality, path),
                    partial(read_while_hashing, path),
                    partial(read_then_hash, path),
                    partial(workspace.describe, name),
                    partial(subprocess.run, command, check=True, capture_output=True),
                )
                seconds = [measure_seconds(function, REPEAT_COUNT) for function in functions]
                print_row(word_count, path.stat().st_size // 10**6, *seconds)
        finally:
            workspace.server_stop()


if __name__ == "__main__":
    main()
