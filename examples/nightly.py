"""Run thirty nights of increments and training, with replays and kills, and check every result.

`run_night` is the job that cron would run. The rest simulates a feed over the demo's nouns, and
the failures. A missing, stale or unexpected word ends the script with an AssertionError.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from wordstrata import HMSGE, Workspace

MODALITIES = ("text", "visual")
NIGHT_KINDS = ("mixed", "empty", "additions", "changes", "rounding", "removals")
KILL_INTERVAL = 3  # In nights.
KILL_STAGES = ("Storing text", "1/1 Storing", "Storing visual", "1/1 Updating")  # Progress lines.

type Frames = dict[str, pd.DataFrame]


def run_night(ws: Workspace, feed_directory: Path, night: int) -> bool:
    """Store one night's files and update the model. Return whether anything changed."""
    results = [
        ws.ingest(
            feed_directory / f"{night}.{modality}.csv",
            modality,
            update=True,
            remove=feed_directory / f"{night}.removed.txt",
            tag=f"{modality}-{night}",  # Makes a replay of this night harmless at any later time.
        )
        for modality in MODALITIES
    ]
    run = ws.train(HMSGE(), f"night-{night}", from_="latest", update=True, tag="latest")
    return run.changed or any(result.changed for result in results)


def load_nouns(word_count: int | None) -> Frames:
    """Return the vectors of the first `word_count` nouns of the demo that have every modality."""
    frames = {}
    for modality in MODALITIES:
        with np.load(str(files("wordstrata.demo") / f"{modality}.npz")) as arrays:
            frames[modality] = pd.DataFrame(arrays["vectors"], arrays["words"], dtype=np.float32)
    words = frames["text"].index.intersection(frames["visual"].index)[:word_count]
    return {modality: frame.loc[words].rename_axis("word") for modality, frame in frames.items()}


def write_feed(feed_directory: Path, nouns: Frames, night_count: int) -> Iterator[Frames]:
    """Yield the initial modalities. Then write each night's files, and yield their result."""
    rng = np.random.default_rng(0)
    all_words = nouns["text"].index
    batch_size = max(2, len(all_words) // 100)
    expected = {name: frame.iloc[: -5 * batch_size] for name, frame in nouns.items()}
    yield expected
    for night in range(1, night_count + 1):
        kind = NIGHT_KINDS[(night - 1) % len(NIGHT_KINDS)]
        stored_words = rng.permutation(expected["text"].index)
        absent_words = rng.permutation(all_words.difference(stored_words))  # Also removed ones.
        added = absent_words[: batch_size * (kind in ("mixed", "additions"))]
        changed = stored_words[: batch_size * (kind in ("mixed", "changes"))]
        removed = stored_words[::-1][: batch_size * (kind in ("mixed", "removals"))]
        (feed_directory / f"{night}.removed.txt").write_text("\n".join(removed), "utf-8")
        results = {}
        for name, frame in expected.items():
            changed_rows = frame.loc[changed] + 0.5 * frame.loc[stored_words[-1]]
            rows = pd.concat([nouns[name].loc[added], changed_rows])
            results[name] = pd.concat([frame.drop([*changed, *removed]), rows])
            if kind == "rounding":
                rows = frame.loc[stored_words[: 10 * batch_size]].astype(np.float16)
            rows.to_csv(feed_directory / f"{night}.{name}.csv", float_format="%.6f")
        yield (expected := results)


def kill_night(feed_directory: Path, night: int, stage: str) -> bool:
    """Run a night in a child process, and kill it during `stage`. Return whether it reached it."""
    command = [sys.executable, __file__, *sys.argv[1:], "--child", str(feed_directory), str(night)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        assert child.stderr
        if is_running := any(line.startswith(stage) for line in child.stderr):
            time.sleep(0.005 * night)
            child.kill()
    assert is_running or not child.returncode, f"The job of night {night} failed."
    return is_running


def check_night(ws: Workspace, night: int, expected: Frames) -> None:
    """Assert that the night's inputs have the `expected` vectors, and its model their words."""
    for modality, frame in expected.items():
        stored = ws.vectors(f"{modality}-{night}")
        assert list(stored.index) == sorted(frame.index), f"The words of {modality} differ."
        np.testing.assert_allclose(stored, frame.loc[stored.index], rtol=1e-6, atol=1e-6)
    assert list(ws.vectors(f"night-{night}").index) == sorted(expected["text"].index)


def simulate_nights(ws: Workspace, nouns: Frames, night_count: int) -> None:
    """Train on the initial nouns, and then run, kill, replay and check `night_count` nights."""
    with TemporaryDirectory() as directory:
        feed_directory = Path(directory)
        states = write_feed(feed_directory, nouns, night_count)
        inputs = {name: ws.ingest(frame, name).ref for name, frame in next(states).items()}
        ws.train(HMSGE(), "night-0", modalities=inputs, keep="final", tag="latest")
        for night, expected in enumerate(states, 1):
            kind = NIGHT_KINDS[(night - 1) % len(NIGHT_KINDS)]
            stage = KILL_STAGES[night // KILL_INTERVAL % len(KILL_STAGES)]
            is_killed = night % KILL_INTERVAL == 1 and kill_night(feed_directory, night, stage)
            is_changed = run_night(ws, feed_directory, night)
            assert not (is_changed and kind in ("empty", "rounding")), "A no-op stored a version."
            for replayed_night in {night, (night + 1) // 2}:
                assert not run_night(ws, feed_directory, replayed_night), "A replay had an effect."
            check_night(ws, night, expected)
            kill_note = f", killed at {stage!r} and repeated" if is_killed else ""
            print(f"Night {night}: {kind}, {len(expected['text']):,} words{kill_note}")
    for head, prefix in {"latest": "night", "input/text": "text", "input/visual": "visual"}.items():
        assert ws.vectors(head).equals(ws.vectors(f"{prefix}-{night_count}")), f"{head} is stale."
    verified = ws.verify()
    assert not verified.problems
    print(f"Nothing was lost. All {verified.versions} versions match their hashes.")


def main() -> None:
    """Run the simulation, or with `--child` only one night's job."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--words", type=int, help="use only this many nouns")
    parser.add_argument("--remote", action="store_true", help="use the empty server in NEO4J_URI")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    directory = None if arguments.remote else "wordstrata-nightly"
    with Workspace(directory, progress=bool(arguments.child)) as ws:
        if arguments.child:
            run_night(ws, Path(arguments.child[0]), int(arguments.child[1]))
        else:
            simulate_nights(ws, load_nouns(arguments.words), arguments.nights)


if __name__ == "__main__":
    main()
