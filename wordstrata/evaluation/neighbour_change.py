"""Measure how words' neighbourhoods differ between two sets of vectors for the same words.

This computes the query `versions.diff` on arrays, which is several times faster for a full graph.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wordstrata.core.arrays import Float32Array, Float64Array, Int64Array, normalize_rows
from wordstrata.core.constants import EDGE_TEMPERATURE
from wordstrata.core.edge_list import EdgeList
from wordstrata.evaluation.top_k import select_top_k

type NeighbourSearch = Callable[[Float32Array, Int64Array, int], Int64Array]
"""A function with the parameters and the result of `search_neighbours`."""

CHANGE_DECIMALS = 6
"""The precision with which a change and its threshold are reported."""

_COMPARISON_BATCH_SIZE = 4_096
_MAX_THREAD_COUNT = 4
_MAX_SEARCH_BATCH_FLOATS = 1 << 22
_MAX_GATHER_BATCH_FLOATS = 1 << 17  # The gathered vectors stay in the CPU cache.


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """The k nearest neighbours of some query words in one version.

    Attributes
    ----------
    unit_vectors
        The normalised vector of every word, shape (word_count, dimensions).
    query_indices
        The row index of each query word.
    neighbour_indices
        Shape (query_count, k), in the order of the stored neighbours or by descending cosine.
    """

    unit_vectors: Float32Array
    query_indices: Int64Array
    neighbour_indices: Int64Array

    @classmethod
    def from_vectors(
        cls,
        vectors: Float32Array,
        stored_neighbours: Int64Array,
        query_indices: Int64Array,
        k: int,
        search: NeighbourSearch | None = None,
    ) -> Self:
        """Take each query's first k stored neighbours, or search exactly if it has fewer.

        Parameters
        ----------
        vectors
            Shape (word_count, dimensions). They need not be normalised.
        stored_neighbours
            Shape (word_count, degree), nearest first, with -1 for a neighbour that is excluded.
        query_indices
            The row indices of the query words.
        k
            The number of neighbours, less than `word_count`.
        search
            The exact search. By default, `search_neighbours`.

        Returns
        -------
        Neighbourhoods
            The neighbours of the query words.
        """
        unit_vectors, stored_rows = normalize_rows(vectors), stored_neighbours[query_indices]
        if stored_rows.shape[1] >= k and stored_rows.min(initial=0) >= 0:
            return cls(unit_vectors, query_indices, stored_rows[:, :k])
        has_k_stored = (stored_rows >= 0).sum(1) >= k
        neighbour_indices = np.empty((len(query_indices), k), np.int64)
        if has_k_stored.any():
            usable_rows = stored_rows[has_k_stored]
            columns = np.argsort(usable_rows < 0, axis=1, kind="stable")[:, :k]
            neighbour_indices[has_k_stored] = np.take_along_axis(usable_rows, columns, 1)
        search = search or search_neighbours
        neighbour_indices[~has_k_stored] = search(unit_vectors, query_indices[~has_k_stored], k)
        return cls(unit_vectors, query_indices, neighbour_indices)

    def to_edge_list(self) -> EdgeList:
        """Return an edge to each neighbour, with the weight `exp(cosine / EDGE_TEMPERATURE)`."""
        targets = self.neighbour_indices
        cosines = _compute_cosines(self.unit_vectors, self.query_indices, targets).ravel()
        sources = self.query_indices.repeat(targets.shape[1])
        weights = np.exp(cosines.astype(np.float64) / EDGE_TEMPERATURE)
        return EdgeList.from_unranked(sources, targets.ravel(), cosines, weights)


@dataclass(frozen=True, eq=False)
class NeighbourComparison:
    """The neighbourhoods of the same query words in two versions.

    Attributes
    ----------
    before, after
        The neighbourhoods, with any neighbours that an approximate search missed.
    changes
        The fraction of each query's weight that moved, from 0 to 1.
    """

    before: Neighbourhoods
    after: Neighbourhoods
    changes: Float32Array

    @property
    def rounded_changes(self) -> Float64Array:
        """The `changes`, rounded to the precision with which they are reported."""
        return self.changes.astype(np.float64).round(CHANGE_DECIMALS)


def compare_neighbourhoods(
    pair: Sequence[Neighbourhoods], recalls: Sequence[float | None] = (None, None)
) -> NeighbourComparison:
    """Compute the total variation distance between each query's weights in two versions.

    The weights are the softmax of the cosines at `EDGE_TEMPERATURE`, over the union of the query's
    neighbours in both versions.

    Parameters
    ----------
    pair
        The neighbourhoods of the same queries in the earlier and in the later version.
    recalls
        The recall of each version's search, or None if that was exact. An approximate version's
        neighbours may be in any order. They are ranked again together with the other version's, so
        that a neighbour that the search missed does not count as a change.

    Returns
    -------
    NeighbourComparison
        The corrected neighbourhoods, and the changes.
    """
    before, after = (
        replace(side, neighbour_indices=side.neighbour_indices.copy()) for side in pair
    )
    changes = np.empty(len(before.query_indices), np.float32)

    def compare_batch(start: int) -> None:
        batch = slice(start, start + _COMPARISON_BATCH_SIZE)
        neighbours = [side.neighbour_indices[batch] for side in (before, after)]
        candidates = _compute_row_unions(*neighbours)
        cosines = [
            _compute_cosines(side.unit_vectors, side.query_indices[batch], candidates)
            for side in (before, after)
        ]
        exponentials = np.exp(np.array(cosines) / EDGE_TEMPERATURE)
        union, columns = candidates, np.indices(candidates.shape)[1]
        for side_index, recall in enumerate(recalls):
            if recall is not None:
                keys = np.take_along_axis(exponentials[side_index], columns, 1) * (union >= 0)
                nearest = np.lexsort((union, -keys))[:, : neighbours[side_index].shape[1]]
                neighbours[side_index][:] = np.take_along_axis(union, nearest, 1)
                union = _compute_row_unions(*neighbours)
                columns = find_column_positions(union, candidates)
        weights = np.take_along_axis(exponentials, columns[None], 2) * (union >= 0)
        weights /= weights.sum(2, keepdims=True)
        changes[batch] = np.abs(weights[0] - weights[1]).sum(1) / 2

    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MAX_THREAD_COUNT)) as pool:
        list(pool.map(compare_batch, range(0, len(changes), _COMPARISON_BATCH_SIZE)))
    return NeighbourComparison(before, after, changes)


def find_column_positions(values: Int64Array, reference: Int64Array) -> Int64Array:
    """Locate each value in the corresponding row of another matrix.

    Parameters
    ----------
    values, reference
        Matrices of word indices, with the same number of rows.

    Returns
    -------
    ndarray
        For each element of `values`, its last column in the same row of `reference`, or -1.
    """
    # NumPy vectorises along the last axis, so that must be the long one.
    value_columns = values.T.astype(np.int32, order="C")
    positions = np.zeros(value_columns.shape, np.min_scalar_type(reference.shape[1]))
    for position, column in enumerate(reference.T.astype(np.int32, order="C"), 1):
        matches = np.multiply(value_columns == column, position, dtype=positions.dtype)
        np.maximum(positions, matches, out=positions)
    return positions.T.astype(np.int64, order="C") - 1


def reindex_targets(targets: Int64Array, row_indices: Int64Array) -> Int64Array:
    """Restrict a graph's edges to some of its words.

    Parameters
    ----------
    targets
        The row index of each edge's target, shape (word_count, degree).
    row_indices
        The rows of the words to retain.

    Returns
    -------
    ndarray
        The targets of those words as indices of `row_indices`, with -1 for any other word.
    """
    index_by_row = np.full(len(targets), -1)
    index_by_row[row_indices] = np.arange(len(row_indices))
    return index_by_row[targets[row_indices]]


def search_neighbours(unit_vectors: Float32Array, query_indices: Int64Array, k: int) -> Int64Array:
    """Return each query's k nearest other rows, by descending cosine and then ascending index."""
    neighbour_indices = np.empty((len(query_indices), k), np.int64)
    batch_size = max(16, _MAX_SEARCH_BATCH_FLOATS // max(1, len(unit_vectors)))
    for start in range(0, len(query_indices), batch_size):
        batch_indices = query_indices[start : start + batch_size]
        cosines = unit_vectors[batch_indices] @ unit_vectors.T
        cosines[np.arange(len(batch_indices)), batch_indices] = -np.inf
        neighbour_indices[start : start + batch_size] = select_top_k(cosines, k)
    return neighbour_indices


def _compute_row_unions(left: Int64Array, right: Int64Array) -> Int64Array:
    """Concatenate the rows, with -1 in place of each value of `right` that `left` has too."""
    is_new = find_column_positions(right, left) < 0
    return np.concatenate([left, np.where(is_new, right, -1)], 1)


def _compute_cosines(
    unit_vectors: Float32Array, query_indices: Int64Array, target_indices: Int64Array
) -> Float32Array:
    """Return the cosine of each query with each target in its row."""
    cosines = np.empty(target_indices.shape, np.float32)
    floats_per_query = max(1, target_indices.shape[1]) * unit_vectors.shape[1]
    batch_size = max(1, _MAX_GATHER_BATCH_FLOATS // floats_per_query)
    for start in range(0, len(target_indices), batch_size):
        batch = slice(start, start + batch_size)
        query_vectors = unit_vectors[query_indices[batch], :, None]
        cosines[batch] = (unit_vectors.take(target_indices[batch], 0) @ query_vectors)[:, :, 0]
    return cosines
