"""Convert a modality's given edges to the fixed number of edges that training uses."""

from __future__ import annotations

__lazy_modules__ = ["scipy"]

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from wordstrata.core.arrays import BoolArray, Float32Array, Float64Array, Int64Array
from wordstrata.core.edge_list import EdgeList
from wordstrata.core.records import AlignedModality, Edges
from wordstrata.embedding.base import DEFAULT_NEIGHBOUR_COUNT
from wordstrata.embedding.graph_builder import build_input_edges

# The cosines of unconnected words have a standard deviation of 1/16.
_MIN_CONNECTED_COSINE = 0.35


def align_given_graph(
    vectors: Float32Array,
    row_indices: Int64Array,
    given_edges: EdgeList,
    is_present: BoolArray,
    device: str,
) -> AlignedModality:
    """Align a modality that was ingested as a graph with the words of a run.

    A word's training edges are the ten heaviest of its given edges to other words of the run, in
    either direction. If all its edges leave the run, they are those to its nearest neighbours by
    vector that the graph connects it with, or else a self-loop.

    Parameters
    ----------
    vectors
        The modality's rows at the non-negative elements of `row_indices`.
    row_indices
        The modality's row for each word of the run, or -1. A row may serve several words.
    given_edges
        All edges of the modality.
    is_present
        Whether each word has the modality, which requires a row. The others get zero vectors.
    device
        The device on which to search for neighbours.

    Returns
    -------
    AlignedModality
        The modality, without edits. Each word's weights sum to 1. A word with fewer than ten edges
        repeats them, and divides each weight among the repetitions.
    """
    vectors = vectors[is_present[row_indices >= 0]]
    weights, cosines = _select_edges(given_edges, row_indices[is_present])

    lacks_edge = np.diff(weights.indptr) == 0
    entries = weights.tocoo()
    parts: list[tuple[Any, ...]] = [(entries.row, entries.col, cosines, entries.data)]
    if (lacks_edge & given_edges.compute_connected_mask(row_indices[is_present])).any():
        nearest = build_input_edges(vectors, device)
        is_used = lacks_edge[:, None] & (nearest.cosines >= _MIN_CONNECTED_COSINE)
        columns = (nearest.targets[is_used], nearest.cosines[is_used], nearest.weights[is_used])
        parts.append((is_used.nonzero()[0], *columns))
        lacks_edge &= ~is_used.any(1)
    loop_rows = np.flatnonzero(lacks_edge)
    parts.append((loop_rows, loop_rows, np.zeros(len(loop_rows)), np.ones(len(loop_rows))))
    edges = EdgeList.from_unranked(*map(np.concatenate, zip(*parts, strict=True)))
    aligned = AlignedModality.from_present_rows(vectors, is_present, _repeat_to_degree(edges))
    return replace(aligned, is_graph=True)


def _select_edges(edges: EdgeList, row_indices: Int64Array) -> tuple[Any, Float64Array]:
    """Return the symmetrised CSR weights among `row_indices`, and the cosine of each entry."""
    row_count = int(max(edges.sources.max(), edges.targets.max(), row_indices.max())) + 1
    coordinates = edges.sources, edges.targets
    # SciPy drops zeros, so both matrices have positive entries, and therefore the same pattern.
    scaled_weights = (edges.weights / edges.weights.max()).clip(np.finfo(np.float64).tiny)
    weights, cosines = (
        sparse.csr_array((values, coordinates), (row_count, row_count))
        for values in (scaled_weights, edges.cosines.astype(np.float64) + 2)
    )
    weights, cosines = (
        matrix[row_indices][:, row_indices].sorted_indices()
        for matrix in (weights + weights.T, cosines.maximum(cosines.T))
    )
    return weights, cosines.data - 2


def _repeat_to_degree(edges: EdgeList) -> Edges:
    """Cycle through the first edges of each word, all of which have at least one."""
    degrees = np.bincount(edges.sources)
    counts = degrees.clip(max=DEFAULT_NEIGHBOUR_COUNT)[:, None]
    ranks = np.arange(DEFAULT_NEIGHBOUR_COUNT) % counts
    indices = (degrees.cumsum() - degrees)[:, None] + ranks
    repeat_counts = (DEFAULT_NEIGHBOUR_COUNT - 1 - ranks) // counts + 1
    weights = edges.weights[indices] / repeat_counts
    weights /= weights.sum(1, keepdims=True)
    return Edges(
        edges.targets[indices].astype(np.int64),
        edges.cosines[indices].astype(np.float32),
        weights.astype(np.float32),
    )
