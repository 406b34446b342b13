"""Experiments beyond the HM-SGE paper: the added stages, other modalities, and inferred vectors."""

from itertools import chain, combinations
from pathlib import Path

import numpy as np
import pandas as pd
from measurement import print_row
from noun_experiment import MODALITY_FILE_NAMES, SEEDS, NounExperiment
from sklearn.linear_model import RidgeCV

from support.reference_fusion import concatenate_modalities
from wordstrata import HMSGE, SNF, Concat, Smooth

METRICS = ("SemSim", "VisSim", "F")
STAGE_ABLATIONS = {
    "Default": HMSGE(),
    "Without whitening": HMSGE(whitening=0),
    "Without smoothing": HMSGE(smoothing=0),
    "Smoothing at one scale": HMSGE(multiscale=False, smoothing=0.56),
    "Without balance": HMSGE(balance=0),
    "Without all three": HMSGE(whitening=0, smoothing=0, balance=0),
}
BASELINES = {"Smoothed concatenation": Smooth(), "SNF": SNF(), "Concatenation": Concat()}


def report_stages(experiment: NounExperiment) -> None:
    """Print the scores of text + visual without each stage."""
    print_row("", *METRICS)
    for title, method in STAGE_ABLATIONS.items():
        runs = experiment.train_runs(method, "text,visual")
        print_row(title, *experiment.compute_mean_scores(runs))


def report_combinations(experiment: NounExperiment) -> None:
    """Print the scores on all pairs and within categories, for each set of several modalities."""
    names = [Path(name).stem for name in MODALITY_FILE_NAMES]
    methods = {"HM-SGE": HMSGE(), **BASELINES}
    print_row("Modalities", "Method", "SemSim", "VisSim", "Both, within categories")
    for modalities in chain.from_iterable(combinations(names, size) for size in (2, 3, 4)):
        for title, method in methods.items():
            [run] = experiment.train_runs(method, ",".join(modalities), seeds=[0])
            scores = experiment.workspace.evaluate(
                run,
                ratings=experiment.ratings_path,
                within_categories=experiment.categories_path,
                resamples=0,
                store=False,
            )
            scores = scores.sort_values(["metric", "benchmark"])
            print_row(" + ".join(modalities), title, *scores["score"])


def report_inference(
    experiment: NounExperiment, directory: Path, modality: str, source_modality: str, scale: str
) -> None:
    """Remove some words' vectors of `modality`, and score those inferred from `source_modality`.

    Each seed removes different words. The inferred vectors, and those of a ridge regression, are
    scored against the rating column `scale` on the pairs that contain a removed word.
    """
    workspace, ratings = experiment.workspace, pd.read_table(experiment.ratings_path)
    vectors, source_vectors = (
        workspace.vectors(f"input/{name}") for name in (modality, source_modality)
    )
    vectors = vectors[vectors.index.isin(source_vectors.index)]
    features, targets = (
        concatenate_modalities([frame.loc[vectors.index].values])
        for frame in (source_vectors, vectors)
    )
    rated_pairs = ratings.iloc[:, 0].str.split("#", expand=True)
    columns = [
        f"{predictor}, {pair_kind} hidden"
        for pair_kind in ("one or both", "both")
        for predictor in ("HM-SGE", "Ridge")
    ]
    print_row(f"Hidden {modality}", "Joint SemSim", "Joint VisSim", *columns)
    complete_runs = experiment.train_runs(HMSGE(), "text,visual")
    print_row("0%", *experiment.compute_mean_scores(complete_runs)[:2], *[""] * 4)
    for percentage in (10, 30, 50):
        scores_by_seed = []
        for seed in SEEDS:
            name = f"{modality}-{percentage}-{seed}"
            order = np.random.default_rng(seed).permutation(len(vectors))
            is_hidden = order < len(vectors) * percentage / 100
            subset_ref = workspace.ingest(vectors[~is_hidden], f"{name}-subset").ref
            modalities = f"{source_modality},{modality}={subset_ref}"
            workspace.train(
                HMSGE(), name, modalities=modalities, words="all", seed=seed, keep="final"
            )
            ridge = RidgeCV(np.logspace(-2, 2, 9)).fit(features[~is_hidden], targets[~is_hidden])
            imputed = np.where(is_hidden[:, None], ridge.predict(features), targets)
            ridge_ref = workspace.ingest((list(vectors.index), imputed), f"{name}-ridge").ref
            scores = experiment.compute_mean_scores([name])[:2]
            hidden_counts = rated_pairs.isin(set(vectors.index[is_hidden])).sum(axis=1)
            for min_hidden_count in (1, 2):
                subset = ratings.loc[hidden_counts >= min_hidden_count, [ratings.columns[0], scale]]
                subset.to_csv(path := directory / "subset.csv", index=False)
                table = workspace.evaluate(
                    f"{name}/{modality}", ridge_ref, ratings=path, resamples=0
                )
                scores += table["score"].tolist()
            scores_by_seed.append(scores)
        print_row(f"{percentage}%", *np.mean(scores_by_seed, 0))


def report_ablations(experiment: NounExperiment, directory: Path) -> None:
    """Print every table of this module, with temporary files in `directory`."""
    print("\nThe added stages")
    report_stages(experiment)
    print("\nEach combination of modalities")
    report_combinations(experiment)
    print("\nInferred visual vectors, on VisSim")
    report_inference(experiment, directory, "visual", "text", "VISUAL")
    print("\nInferred text vectors, on SemSim")
    report_inference(experiment, directory, "text", "visual", "SEMANTIC")
