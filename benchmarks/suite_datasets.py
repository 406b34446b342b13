"""The datasets of the suite."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from support.in_memory import generate_words
from support.synthetic import make_clustered_features
from wordstrata import CCA, CTL, GCN, SAE, SNF, SVD, Concat, Smooth
from wordstrata.core.arrays import Float32Array, find_row_indices
from wordstrata.embedding.base import FusionMethod
from wordstrata.ingest.registry import read_modality


@dataclass(frozen=True)
class Dataset:
    """Two modality files, and how thoroughly to measure them.

    Attributes
    ----------
    text_path, visual_path
        The modality files.
    repeat_count
        The number of repetitions of each measurement. Only the smallest dataset has several.
    is_large
        Whether to omit the slowest measurements.
    """

    text_path: Path
    visual_path: Path
    repeat_count: int = 1
    is_large: bool = False

    @classmethod
    def generate_large(cls, word_count: int, directory: Path) -> Self:
        """Write synthetic modalities of `word_count` words to `directory`."""
        features = make_clustered_features(word_count, 128)
        paths = [directory / f"{name}-{word_count}.npz" for name in features]
        for path, vectors in zip(paths, features.values(), strict=True):
            np.savez(path, words=generate_words(word_count), vectors=vectors)
        return cls(*paths, is_large=True)

    @property
    def keep(self) -> str:
        """The `keep` argument of the first run."""
        return "final" if self.is_large else "all"

    @property
    def baselines(self) -> list[FusionMethod]:
        """The baselines to time. SNF needs dense matrices, so only the smallest dataset has it."""
        dense_methods = [SNF()] if self.repeat_count > 1 else []
        return [Concat(), Smooth(), SVD(), CCA(), CTL(), SAE(), GCN(), *dense_methods]

    def read_features(self) -> dict[str, Float32Array]:
        """Return both modalities' vectors, for the words that have both."""
        text, visual = (read_modality(path).modality for path in (self.text_path, self.visual_path))
        visual_indices = find_row_indices(visual.words, text.words)
        is_shared = visual_indices >= 0
        return {
            "text": text.vectors[is_shared],
            "visual": visual.vectors[visual_indices[is_shared]],
        }


def write_random_benchmarks(directory: Path, words: list[str]) -> dict[str, Path]:
    """Write 7,500 rated pairs and 40 categories of 500 words, and an RDM of 92 words.

    Returns the path for each keyword of `Workspace.evaluate`.
    """
    paths = {
        "ratings": directory / "ratings.tsv",
        "categories": directory / "categories.csv",
        "rdm": directory / "rdm.csv",
    }
    rng = np.random.default_rng(0)
    pairs = rng.permutation(np.transpose(np.triu_indices(500, 1)))[:7_500]
    ratings = pd.DataFrame(np.array(words[:500])[pairs]).assign(score=rng.random(len(pairs)))
    ratings.to_csv(paths["ratings"], sep="\t", header=False, index=False)
    categories = pd.Series([f"c{index % 40}" for index in range(500)], words[:500])
    categories.to_csv(paths["categories"], header=False)
    upper_triangle = np.triu(rng.random((92, 92)), 1)
    pd.DataFrame(upper_triangle + upper_triangle.T, words[:92], words[:92]).to_csv(paths["rdm"])
    return paths
