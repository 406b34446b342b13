"""Train fusion methods on arrays, without Neo4j. Benchmarks import this on Python 3.12 too."""

from collections.abc import Mapping

import numpy as np

from wordstrata.core.arrays import Float32Array, Int64Array
from wordstrata.core.records import AlignedModality, Graph, Labels, VersionContent
from wordstrata.embedding.base import FusionMethod
from wordstrata.embedding.graph_builder import build_input_edges
from wordstrata.embedding.hmsge.settings import HMSGE
from wordstrata.embedding.loop import fit_in_memory
from wordstrata.embedding.registry import create_fusion_learner


def generate_words(word_count: int) -> list[str]:
    """Return `word_count` sorted words: "w0000000", "w0000001" and so on."""
    return [f"w{index:07}" for index in range(word_count)]


def generate_labels(word_count: int) -> Labels:
    """Label every second of `word_count` words with its cluster in `make_clustered_features`."""
    words = generate_words(word_count)
    return {words[index]: [f"k{index // 12}"] for index in range(0, word_count, 2)}


def build_inputs(
    features: Mapping[str, Float32Array], device: str = "cpu"
) -> dict[str, AlignedModality]:
    """Return each matrix of `features` as a complete modality, with the edges of `ingest`."""
    return {
        name: AlignedModality(
            vectors, np.ones(len(vectors), bool), build_input_edges(vectors, device)
        )
        for name, vectors in features.items()
    }


def remove_rows(
    inputs: Mapping[str, AlignedModality], modality: str, row_indices: Int64Array
) -> dict[str, AlignedModality]:
    """Return a copy of `inputs` in which the words at `row_indices` lack `modality`."""
    is_present = ~np.isin(np.arange(len(inputs[modality].vectors)), row_indices)
    vectors = inputs[modality].vectors[is_present]
    edges = build_input_edges(vectors, "cpu")
    return {**inputs, modality: AlignedModality.from_present_rows(vectors, is_present, edges)}


def fit_contents(
    inputs: Mapping[str, AlignedModality],
    method: FusionMethod | None = None,
    seed: int = 0,
    device: str = "cpu",
    labels: Labels | None = None,
) -> dict[str, VersionContent]:
    """Train a method, computing the edges and communities of every intermediate version too.

    Parameters
    ----------
    inputs
        The modalities. Their rows are named by `generate_words`.
    method
        The settings. By default, `HMSGE()`.
    seed, device, labels
        As for a stored run.

    Returns
    -------
    dict
        The last version of each graph, by graph name.
    """
    words = generate_words(len(next(iter(inputs.values())).vectors))
    learner = create_fusion_learner(method or HMSGE(), words, inputs, device, labels=labels)
    return fit_in_memory(learner, seed)


def fit_graphs(
    inputs: Mapping[str, AlignedModality],
    method: FusionMethod | None = None,
    seed: int = 0,
    device: str = "cpu",
    labels: Labels | None = None,
) -> dict[str, Graph]:
    """Return only the graphs of `fit_contents`, which has the same parameters."""
    contents = fit_contents(inputs, method, seed, device, labels)
    return {name: content.graph for name, content in contents.items()}
