"""Measure edits, and time queries with one run in the store and with ten."""

from functools import partial
from pathlib import Path

import numpy as np
from measurement import measure_seconds, parse_data_directory, print_row
from workspaces import measure_database_megabytes, open_temporary_workspace

from wordstrata import HMSGE, Workspace

_DIFF_REFS = (
    ("base/visual@0", "base/visual"),
    ("input/visual", "base"),
    ("input/text", "input/visual"),
)


def measure_queries(workspace: Workspace, words: list[str]) -> list[float]:
    """Return the ms of `neighbours` and `history`, each with new words, and the s of each diff."""
    unused_words = iter(words)
    return [
        1_000 * measure_seconds(lambda: workspace.neighbours(next(unused_words), "base"), 200),
        1_000 * measure_seconds(lambda: workspace.history(next(unused_words), "base/visual"), 50),
        *(measure_seconds(partial(workspace.diff, *refs), 3) for refs in _DIFF_REFS),
    ]


def report_edit_effects(workspace: Workspace, words: list[str], pair_count: int) -> None:
    """Link and cut `pair_count` pairs each, retrain, and print the effect on the other words."""
    links = list(zip(words[:pair_count], words[pair_count:], strict=False))
    cuts = [(word, workspace.neighbours(word, "base")["word"][0]) for word in words[-pair_count:]]
    workspace.edge_link(at="base", tag=f"linked{pair_count}", pairs=links)
    workspace.edge_cut(at=f"linked{pair_count}", tag=f"edited{pair_count}", pairs=cuts)
    run = workspace.train(HMSGE(), f"next{pair_count}", from_=f"edited{pair_count}")
    workspace.train(HMSGE(), "control", from_="base")
    unedited_words = set(words) - {word for pair in links + cuts for word in pair}
    overlap = workspace.diff("control", run.name, words=unedited_words).overlap
    print_row(run.words, run.edits, run.edits - len(run.unmet), overlap)


def train_base_run(
    workspace: Workspace, text_path: Path, visual_path: Path, method: HMSGE, keep: str
) -> list[str]:
    """Ingest both modalities, train the run `base`, and return its words in random order."""
    workspace.ingest(text_path, "text")
    workspace.ingest(visual_path, "visual")
    workspace.train(method, "base", keep=keep)
    return list(np.random.default_rng(0).permutation(workspace.vectors("base").index))


def report_edits(text_path: Path, visual_path: Path, pair_counts: tuple[int, ...]) -> None:
    """Print the effects of each number of edits."""
    with open_temporary_workspace() as (workspace, _):
        words = train_base_run(workspace, text_path, visual_path, HMSGE(), "final")
        print_row("Words", "Edits", "Satisfied", "Overlap of the other words")
        for pair_count in pair_counts:
            report_edit_effects(workspace, words, pair_count)


def report_long_history(text_path: Path, visual_path: Path) -> None:
    """Print the query times and the database size as runs accumulate and are pruned."""
    method = HMSGE(dimensions=48)
    with open_temporary_workspace() as (workspace, _):
        words = train_base_run(workspace, text_path, visual_path, method, "all")
        diff_titles = (f"diff {before} {after}" for before, after in _DIFF_REFS)
        print_row("Runs", "neighbours, ms", "history, ms", *diff_titles)
        print_row(1, *measure_queries(workspace, words))
        for seed in range(1, 10):
            workspace.train(method, f"seed{seed}", seed=seed)
        print_row(10, *measure_queries(workspace, words[::-1]))
        diff_with_noise = partial(workspace.diff, "base", "seed3", noise=["seed1", "seed2"])
        print_row("With two reruns", measure_seconds(diff_with_noise))
        diff_query = partial(workspace.query, "versions.diff", before="input/visual", after="base")
        print_row("As a query", measure_seconds(diff_query))
        print_row("MB with ten runs", measure_database_megabytes(workspace))
        for night in range(3):
            workspace.prune(keep=9)
            workspace.server_reclaim()
            workspace.train(method, f"night{night}")
        print_row(
            "After three more, each after `prune --keep 9`", measure_database_megabytes(workspace)
        )


def main() -> None:
    """Run the benchmark."""
    directory = parse_data_directory(__doc__)
    concept_paths = directory / "concepts/definitions.npz", directory / "concepts/visual.npz"
    report_edits(directory / "nouns/text.vec", directory / "nouns/visual.csv", (1, 15, 25, 50))
    report_edits(*concept_paths, (500,))
    report_long_history(*concept_paths)


if __name__ == "__main__":
    main()
