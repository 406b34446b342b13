"""Time increments of 1% of the words, beside rewriting a NumPy file and finding its neighbours."""

import argparse
import sys
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from measurement import measure_process, measure_seconds, print_row
from sklearn.neighbors import NearestNeighbors
from workspaces import open_temporary_workspace

from wordstrata import Workspace
from wordstrata.services.source import read_source


def update_numpy_file(path: Path, rows: pd.DataFrame, removed_words: list[str]) -> None:
    """Apply an increment to a .npz file, and find each word's ten neighbours with scikit-learn."""
    with np.load(path) as arrays:
        frame = pd.DataFrame(arrays["vectors"], arrays["words"])
    frame = pd.concat([frame.drop([*rows.index, *removed_words], errors="ignore"), rows])
    np.savez(path, words=frame.index.to_numpy(str), vectors=frame.to_numpy())
    unit_vectors = frame.to_numpy() / np.linalg.norm(frame, axis=1, keepdims=True)
    NearestNeighbors(n_neighbors=10).fit(unit_vectors).kneighbors()


def measure_increments(workspace: Workspace, directory: Path, path: Path) -> None:
    """Ingest `path`, and print the seconds of each kind of increment."""
    modality, name = read_source(path).modality, path.stem
    frame = pd.DataFrame(modality.vectors, modality.words)
    batch_size, batch_starts = len(frame) // 100, count(0, len(frame) // 50)
    workspace.ingest(frame, name)

    def create_increment() -> tuple[pd.DataFrame, list[str]]:
        batch = frame.iloc[next(batch_starts) :][: 2 * batch_size]
        return batch[:batch_size] + frame.iloc[-1], list(batch.index[batch_size:])

    def ingest_in_python(rows: pd.DataFrame, removed_words: list[str]) -> float:
        return measure_seconds(
            partial(workspace.ingest, rows, name, update=True, remove=removed_words)
        )

    def ingest_in_shell(rows: pd.DataFrame, removed_words: list[str]) -> float:
        rows.to_csv(directory / "rows.csv", float_format="%.6f")
        (directory / "removed.txt").write_text("\n".join(removed_words), "utf-8")
        return measure_process(
            *(sys.executable, "-P", "-m", "wordstrata", "ingest", directory / "rows.csv"),
            *("--modality", name, "--update", "--remove", directory / "removed.txt"),
            *("--workspace", directory / "workspace"),
        )[0]

    seconds = measure_seconds(partial(workspace.ingest, frame, f"{name}-copy"))
    print_row(len(frame), "All words, as a new modality", "", seconds)
    increment = create_increment()
    for title, shell_increment, python_increment in (
        ("1% updated and 1% removed", create_increment(), increment),
        ("Its replay", increment, increment),
        ("1% as float16", *[(frame[-batch_size:].astype(np.float16), [])] * 2),
        ("Empty", *[(frame[:0], [])] * 2),
    ):
        python_seconds = ingest_in_python(*python_increment)
        print_row(len(frame), title, ingest_in_shell(*shell_increment), python_seconds)
    np.savez(directory / "peer.npz", words=modality.words, vectors=modality.vectors)
    seconds = measure_seconds(partial(update_numpy_file, directory / "peer.npz", *increment))
    print_row(len(frame), "NumPy and scikit-learn", "", seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a vector file, such as concepts/visual.npz")
    source_path = parser.parse_args().source
    print_row("Words", "Increment", "CLI, s", "Python, s")
    with open_temporary_workspace() as (temporary_workspace, temporary_directory):
        measure_increments(temporary_workspace, temporary_directory, source_path)
