"""Reproduce the tables of Lazaridou, Pham and Baroni, beside their published figures."""

from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from measurement import measure_seconds, parse_data_directory, print_row
from workspaces import open_temporary_workspace

from support.reference_fusion import concatenate_modalities
from wordstrata import SkipGram, Workspace

RATINGS_FILE_NAMES = (
    "MEN_dataset_natural_form_full",
    "SimLex-999.txt",
    "similarity_judgements.txt",
)
PRESETS = {"paper": replace(SkipGram.paper(), min_count=10), "default": SkipGram()}
MODELS = ("plain", "a", "b")
RUN_NAMES = [f"{preset}-{model}" for preset in PRESETS for model in MODELS]

# MEN, SimLex, SemSim and VisSim: each on all pairs, and then on the visually covered pairs.
TABLE_1 = {
    "Kiela and Bottou": "- 0.74 - 0.33 - 0.60 - 0.50",
    "Bruni et al.": "- 0.77 - 0.44 - 0.69 - 0.56",
    "Silberer and Lapata": "- - - - 0.70 - 0.64 -",
    "pictures": "- 0.62 - 0.54 - 0.55 - 0.56",
    "plain": "0.70 0.68 0.33 0.29 0.62 0.62 0.48 0.48",
    "concatenation": "- 0.74 - 0.46 - 0.68 - 0.60",
    "svd": "0.61 0.74 0.28 0.46 0.65 0.68 0.58 0.60",
    "a": "0.75 0.74 0.37 0.50 0.72 0.72 0.63 0.63",
    "b": "0.74 0.76 0.40 0.53 0.66 0.68 0.60 0.60",
}
TABLE_2 = {
    "donut": ("fridge diner candy", "pizza sushi sandwich", "pizza sushi sandwich"),
    "owl": ("pheasant woodpecker squirrel", "eagle woodpecker falcon", "eagle falcon hawk"),
    "mural": ("sculpture painting portrait", *["painting portrait sculpture"] * 2),
    "tobacco": ("coffee cigarette corn", "cigarette cigar corn", "cigarette cigar smoking"),
    "depth": ("size bottom meter", "sea underwater level", "sea size underwater"),
    "chaos": ("anarchy despair demon", "demon anarchy destruction", "demon anarchy shadow"),
}
TABLES_3_AND_4 = {
    "labelling": ("1.5 2.6 14.2 23.5 36.1", "2.1 3.7 16.7 24.6 37.6", "2.2 5.1 20.2 28.5 43.5"),
    "retrieval": ("1.9 3.3 11.5 18.5 30.4", "1.9 3.2 13.9 20.2 33.6", "1.9 3.8 13.2 22.5 38.3"),
}
ABSTRACT_WORDS = ("freedom", "god", "theory", "together")


def train_models(workspace: Workspace, corpus_path: Path) -> None:
    """Train plain skip-gram and models A and B, with and without held-out pictures."""
    print_row("Run", "Seconds")
    for preset, method in PRESETS.items():
        runs = {f"{preset}-plain": (method, None)}
        for variant in "ab":
            grounded = replace(method, variant=variant)
            runs[f"{preset}-{variant}"] = grounded, "visual"
            runs[f"{preset}-{variant}-held"] = replace(grounded, hold_out=0.25), "visual"
        for name, (settings, visual) in runs.items():
            train = partial(workspace.train, settings, name, corpus=corpus_path, visual=visual)
            print_row(name, measure_seconds(train))


def ingest_baselines(workspace: Workspace, rated_words: list[str]) -> dict[str, str]:
    """Fuse the paper preset's plain vectors with the pictures. Return each result's reference.

    For the SVD, a word without a picture has a zero visual vector.
    """
    frames = text, visual = workspace.vectors("paper-plain"), workspace.vectors("input/visual")
    shared_words = text.index.intersection(visual.index)
    concatenation = concatenate_modalities(frame.loc[shared_words].to_numpy() for frame in frames)
    text_block, visual_block = (
        pd.DataFrame(concatenate_modalities([frame.to_numpy()]), frame.index) for frame in frames
    )
    padded = np.hstack([text_block, visual_block.reindex(text.index, fill_value=0)])
    components = padded @ np.linalg.eigh(padded.T @ padded).eigenvectors[:, -300:]
    return {
        "concatenation": workspace.ingest(
            pd.DataFrame(concatenation, shared_words), "concatenation"
        ).ref,
        "svd": workspace.ingest(pd.DataFrame(components, text.index), "svd", words=rated_words).ref,
    }


def report_similarity(workspace: Workspace, data_directory: Path, directory: Path) -> None:
    """Print Table 1, and the default preset's scores on the odd-numbered pairs."""
    ratings_paths = [data_directory / "ratings" / name for name in RATINGS_FILE_NAMES]
    odd_pair_paths = [directory / name for name in RATINGS_FILE_NAMES]
    for source_path, output_path in zip(ratings_paths, odd_pair_paths, strict=True):
        lines = source_path.read_text().splitlines(keepends=True)
        header_length = 1 if source_path.suffix == ".txt" else 0
        output_path.write_text("".join(lines[:header_length] + lines[header_length::2]))
    rated_words = " ".join(path.read_text() for path in ratings_paths).replace("#", " ").split()
    refs = {"pictures": "input/visual", **ingest_baselines(workspace, rated_words)}
    refs |= {run: run for run in RUN_NAMES}

    benchmarks = ("MEN", "SimLex", "SemSim", "VisSim")
    print_row("Table 1", *(name + suffix for name in benchmarks for suffix in ("", ", covered")))
    for title, published in TABLE_1.items():
        print_row(f"{title}, as published", *published.split())
    for title, ref in refs.items():
        all_pairs, covered_pairs = (
            workspace.evaluate(ref, ratings=ratings_paths, within=within)
            for within in (None, "visual")
        )
        all_pair_scores = "----" if title in ("pictures", "concatenation") else all_pairs["score"]
        print_row(
            title, *chain.from_iterable(zip(all_pair_scores, covered_pairs["score"], strict=True))
        )
    used_counts = np.column_stack([all_pairs["used"], covered_pairs["used"]])
    print_row("Fraction of the pairs", *(used_counts / all_pairs[["total"]].to_numpy()).ravel())
    for model in MODELS:
        scores = workspace.evaluate(f"default-{model}", ratings=odd_pair_paths)["score"]
        print_row(f"default-{model}, odd-numbered pairs", *scores)


def report_neighbours(workspace: Workspace) -> None:
    """Print Table 2."""
    print_row("Table 2", *MODELS)
    for word, published in TABLE_2.items():
        print_row(f"{word}, as published", *published)
        for preset in PRESETS:
            neighbours = (
                workspace.neighbours(word, f"{preset}-{model}", 3)["word"] for model in MODELS
            )
            print_row(f"{word}, {preset}", *map(" ".join, neighbours))


def report_zero_shot(workspace: Workspace) -> None:
    """Print Tables 3 and 4."""
    scores = pd.concat(
        workspace.evaluate(
            f"{preset}-plain", f"{preset}-a-held", f"{preset}-b-held", zero_shot="visual"
        )
        for preset in PRESETS
    )
    for task, published_rows in TABLES_3_AND_4.items():
        print_row(task, "P@1", "P@2", "P@10", "P@20", "P@50")
        for model, published in zip(MODELS, published_rows, strict=True):
            print_row(f"{model}, as published", *published.split())
        for ref, run_scores in scores[scores["benchmark"] == task].groupby("ref", sort=False):
            print_row(ref, *(f"{100 * score:.1f}" for score in run_scores["score"]))


def report_abstract_words(workspace: Workspace, concreteness_path: Path) -> None:
    """Print the data of Figures 2 and 3b."""
    print_row("Figure 2", *ABSTRACT_WORDS)
    for preset in PRESETS:
        pictures = (workspace.pictures(word, f"{preset}-a", 3)["word"] for word in ABSTRACT_WORDS)
        print_row(preset, *map(" ".join, pictures))
    print_row("Figure 3b", "Metric", "Spearman", "Words")
    for score in workspace.evaluate(RUN_NAMES, concreteness=concreteness_path).itertuples():
        print_row(score.ref, score.metric, score.score, score.used)


def main() -> None:
    """Run the benchmark."""
    data_directory = parse_data_directory(__doc__)
    with open_temporary_workspace() as (workspace, directory):
        workspace.ingest(data_directory / "corpus/visual.npz", "visual")
        train_models(workspace, data_directory / "corpus/wikipedia.txt.xz")
        report_similarity(workspace, data_directory, directory)
        report_neighbours(workspace)
        report_zero_shot(workspace)
        report_abstract_words(workspace, data_directory / "ratings/usf_concretness.txt")


if __name__ == "__main__":
    main()
