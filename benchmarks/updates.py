"""Compare `train --update` with a fresh run: its time as a process, and its result in memory.

Each night adds, corrects and removes a third of 1% of the words. A word that is not yet corrected
has the vectors of another word.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measurement import DATA_DIRECTORY_HELP, measure_process, print_row
from scipy.stats import spearmanr
from scores import build_kin_predicate, get_synset
from workspaces import open_temporary_workspace

from support.in_memory import build_inputs
from wordstrata import HMSGE
from wordstrata.core.constants import StartKind
from wordstrata.core.progress import ignore_progress
from wordstrata.core.records import Graph, VersionContent
from wordstrata.embedding.loop import fit_in_memory, run_step
from wordstrata.embedding.registry import create_fusion_learner

NIGHT_COUNT = 30
NOUN_COUNT = 509

type Frames = dict[str, pd.DataFrame]
type Contents = dict[str, VersionContent]


def read_concepts(data_directory: Path) -> Frames:
    """Return the concepts' vectors in each modality, sorted by word."""
    frames = {}
    for name in ("definitions", "visual"):
        arrays = np.load(data_directory / f"concepts/{name}.npz")
        frames[name] = pd.DataFrame(arrays["vectors"], arrays["words"], dtype="float32")
    return {name: frame.sort_index() for name, frame in frames.items()}


def iter_nights(frames: Frames, night_count: int) -> Iterator[tuple[Frames, list[str]]]:
    """Yield the initial inputs, and then each night's, with the words that it corrected."""
    words = next(iter(frames.values())).index
    batch_size = round(len(words) / 300)
    indices = np.random.default_rng(0).permutation(len(words))[: 3 * night_count * batch_size]
    added, corrected, removed = indices.reshape(3, night_count, batch_size)
    for night in range(night_count + 1):
        rows = np.arange(len(words))
        rows[corrected[night:]] = np.roll(corrected[night:], 1, axis=1)
        absent_words = words[np.append(added[night:], removed[:night])]
        inputs = {
            name: frame.iloc[rows].set_axis(words).drop(absent_words)
            for name, frame in frames.items()
        }
        yield inputs, words[corrected[night - 1]].tolist() if night else []


def train_contents(
    frames: Frames,
    seed: int = 0,
    start: Contents | None = None,
    changed_words: list[str] | None = None,
) -> Contents:
    """Train a fresh run on `frames`, or update the run that ended with `start`."""
    learner = create_fusion_learner(
        HMSGE(),
        next(iter(frames.values())).index.tolist(),
        build_inputs({name: np.array(frame, order="C") for name, frame in frames.items()}),
        "cpu",
        start=StartKind.UPDATE if start else StartKind.INPUTS,
        changed_words=changed_words or (),
    )
    if start:
        return run_step(learner, 0, start, seed, ignore_progress)
    return fit_in_memory(learner, seed)


def compute_scores(graph: Graph, data_directory: Path) -> list[str]:
    """Return SemSim, VisSim and Kin@10, as `scores.py` defines them, with four decimals."""
    is_kin = build_kin_predicate(pd.read_table(data_directory / "concepts/hypernyms.tsv"))
    synsets = [*map(get_synset, graph.words)]
    kin_flags = [
        is_kin(source, target)
        for source, targets in zip(synsets, np.array(synsets)[graph.edges.targets], strict=True)
        for target in targets
    ]
    noun_synsets = pd.read_table(data_directory / "nouns/synsets.tsv", index_col=0).iloc[:, 0]
    vectors = pd.DataFrame(graph.vectors, synsets).reindex(noun_synsets)
    vectors = vectors.set_axis(noun_synsets.index).dropna().groupby(level=0).first()
    ratings = pd.read_table(data_directory / "ratings/similarity_judgements.txt", index_col=0)
    nouns = zip(*ratings.index.str.split("#"), strict=True)
    cosines = np.vecdot(*(vectors.reindex(list(column)).to_numpy() for column in nouns))
    scores = [spearmanr(cosines, ratings[name], nan_policy="omit")[0] for name in ratings]
    return [f"{score:.4f}" for score in (*scores, np.mean(kin_flags))]


def compute_overlap(graph: Graph, other_graph: Graph, words: set[str]) -> float:
    """Return the fraction of the neighbours of `words` that the two graphs share."""
    neighbours, other_neighbours = (
        pd.DataFrame(np.array(item.words)[item.edges.targets], item.words).loc[[*words]].to_numpy()
        for item in (graph, other_graph)
    )
    return float((neighbours[:, :, None] == other_neighbours[:, None]).any(2).mean())


def report_quality(frames: Frames, data_directory: Path, night_count: int) -> None:
    """Chain `night_count` updates, and compare the last with fresh runs of two other seeds."""
    nights = iter_nights(frames, night_count)
    contents = train_contents(next(nights)[0])
    placed_words, retained_fractions = set(), []
    for inputs, changed_words in nights:
        previous = contents["joint"].graph
        contents = train_contents(inputs, start=contents, changed_words=changed_words)
        graph = contents["joint"].graph
        other_words = set(graph.words).intersection(previous.words).difference(changed_words)
        placed_words |= set(graph.words) - other_words
        retained_fractions.append(compute_overlap(graph, previous, other_words))
    fresh, other_fresh = (train_contents(inputs, seed)["joint"].graph for seed in (1, 2))
    for title, item, retained in (
        (f"Nights: {night_count}", graph, min(retained_fractions)),
        ("Fresh, seed 2", other_fresh, ""),
        ("Fresh, seed 1", fresh, ""),
    ):
        overlaps = (
            compute_overlap(item, fresh, set(words)) for words in (placed_words, item.words)
        )
        print_row(title, *compute_scores(item, data_directory), *overlaps, retained)


def report_times(frames: Frames) -> None:
    """Time a fresh run, an update of one night, and an update with nothing new."""
    with open_temporary_workspace() as (workspace, directory):

        def time_training(name: str, *options: str) -> float:
            command = sys.executable, "-P", "-m", "wordstrata", "train", "hmsge", "--name", name
            return measure_process(*command, *options, "--workspace", directory / "workspace")[0]

        for night, (inputs, _) in enumerate(iter_nights(frames, 1)):
            for name, frame in inputs.items():
                workspace.ingest(frame, name, replace=True)
            if not night:
                time_training("base")
        fresh_seconds = time_training("fresh")
        update_seconds = time_training("night1", "--from", "base", "--update")
        no_op_seconds = time_training("night2", "--from", "night1", "--update")
    seconds = fresh_seconds, update_seconds, no_op_seconds
    print_row(len(frames["visual"]), *seconds, update_seconds / fresh_seconds)


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_DIRECTORY_HELP)
    parser.add_argument("--only", choices=["times", "quality"])
    arguments = parser.parse_args()
    frames = read_concepts(arguments.data)
    if arguments.only != "quality":
        print_row("Words", "Fresh", "Update", "Nothing new", "Ratio")
        report_times(
            {name: frame.sample(NOUN_COUNT, random_state=0) for name, frame in frames.items()}
        )
        report_times(frames)
    if arguments.only != "times":
        print_row("", "SemSim", "VisSim", "Kin@10", "Placed words", "All words", "Retained")
        for night_count in (1, NIGHT_COUNT):
            report_quality(frames, arguments.data, night_count)


if __name__ == "__main__":
    main()
