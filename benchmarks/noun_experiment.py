"""A workspace with the 509 nouns, in which each run is trained and scored only once."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from wordstrata import Workspace
from wordstrata.embedding.base import FusionMethod

MODALITY_FILE_NAMES = ("text.vec", "visual.csv", "definitions.npz", "attributes.tsv")
SEEDS = range(3)


class NounExperiment:
    """Train and score runs on the nouns of `data_directory`, with memoisation."""

    def __init__(self, workspace: Workspace, data_directory: Path) -> None:
        self.workspace = workspace
        self.ratings_path = data_directory / "ratings/similarity_judgements.txt"
        self.categories_path = data_directory / "nouns/categories.tsv"
        self._nouns_directory = data_directory / "nouns"
        self._run_names: dict[str, str] = {}
        self._get_cached_scores = cache(self._score_version)

    def ingest_modalities(self) -> None:
        """Ingest the four modalities."""
        for file_name in MODALITY_FILE_NAMES:
            self.workspace.ingest(self._nouns_directory / file_name, Path(file_name).stem)

    def train_runs(
        self, method: FusionMethod, modalities: str, seeds: Iterable[int] = SEEDS
    ) -> list[str]:
        """Return the name of one run of `method` on `modalities` for each of `seeds`."""
        return [self._train_run(method, modalities, seed) for seed in seeds]

    def compute_mean_scores(self, refs: list[str]) -> list[float]:
        """Return the mean SemSim, VisSim and F-score of `refs`."""
        return np.mean([self._get_cached_scores(ref) for ref in refs], 0).tolist()

    def _train_run(self, method: FusionMethod, modalities: str, seed: int) -> str:
        if (key := f"{method} {modalities} {seed}") not in self._run_names:
            labels = self.categories_path if method.requires_labels else None
            options = {"modalities": modalities, "words": "all", "labels": labels, "keep": "final"}
            name = f"run{len(self._run_names)}"
            self._run_names[key] = self.workspace.train(method, name, seed=seed, **options).name
        return self._run_names[key]

    def _score_version(self, ref: str) -> pd.Series:
        options = {"ratings": self.ratings_path, "categories": self.categories_path}
        scores = self.workspace.evaluate(ref, resamples=0, store=False, **options)
        return scores.loc[scores["metric"] != "purity", "score"]
