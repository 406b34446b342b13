"""The synthetic run on which the explorer's map is timed."""

import numpy as np
import pandas as pd

from wordstrata import HMSGE, Workspace

WORD_COUNT = 200_000
RUN = "large"
STEP_REFS = ("input/synthetic", f"{RUN}/synthetic@0", f"{RUN}/synthetic@1")
"""The versions that the map's slider plays."""

_DIMENSIONS = 32
_CLUSTER_LEVELS = ((25, 1.0), (500, 0.6), (10_000, 0.4))  # The clusters' count and spread.


def make_synthetic_vectors(words: list[str], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return vectors in three levels of nested Gaussian clusters, which are ranges of `words`."""
    vectors = 0.3 * rng.standard_normal((len(words), _DIMENSIONS))
    for cluster_count, spread in _CLUSTER_LEVELS:
        centres = spread * rng.standard_normal((cluster_count, _DIMENSIONS))
        vectors += centres.repeat(len(words) // cluster_count, 0)
    return dict(zip(words, vectors, strict=True))


def make_synthetic_attributes(words: list[str], rng: np.random.Generator) -> pd.DataFrame:
    """Return two levels of clusters as categories, and a number that a fifth of `words` lack."""
    fractions = np.arange(len(words)) / len(words)
    (domain_count, _), (topic_count, _), _ = _CLUSTER_LEVELS
    ratings = np.round(3 * fractions + rng.uniform(1, 2, len(words)), 2)
    return pd.DataFrame(
        {
            "word": words,
            "domain": [f"domain{index}" for index in (domain_count * fractions).astype(int)],
            "topic": [f"topic{index}" for index in (topic_count * fractions).astype(int)],
            "rating": np.where(rng.random(len(words)) < 0.2, np.nan, ratings),
        }
    )


def build_large_run(workspace: Workspace) -> None:
    """Store `STEP_REFS`, each with `WORD_COUNT` words, and the words' attributes."""
    rng = np.random.default_rng(0)
    words = [f"word{index}" for index in range(WORD_COUNT)]
    workspace.ingest(make_synthetic_vectors(words, rng), "synthetic")
    workspace.annotate(make_synthetic_attributes(words, rng))
    workspace.train(HMSGE(dimensions=_DIMENSIONS, iterations=1, layer=1), RUN, seed=0)
