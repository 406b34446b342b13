"""Match each word's edges in two versions, where the words may differ in degree."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wordstrata.core.arrays import BoolArray, Float64Array, Int64Array
from wordstrata.core.edge_list import EdgeList
from wordstrata.evaluation.neighbour_change import (
    CHANGE_DECIMALS,
    NeighbourComparison,
    find_column_positions,
)


@dataclass(frozen=True, eq=False)
class MatchedEdges:
    """One version's edges from some query words, by query and then by rank.

    Attributes
    ----------
    query_rows
        The index of each edge's source among the queries.
    targets
        The word index of each edge's target.
    ranks, other_ranks
        Each edge's one-based rank in this version, and in the other version, or 0 if that lacks it.
    """

    query_rows: Int64Array
    targets: Int64Array
    ranks: Int64Array
    other_ranks: Int64Array


@dataclass(frozen=True, eq=False)
class EdgeChanges:
    """The edges of the same query words in two versions.

    Attributes
    ----------
    before, after
        The edges in each version.
    changes
        The fraction of each query's weight that moved, rounded to `CHANGE_DECIMALS`.
    """

    before: MatchedEdges
    after: MatchedEdges
    changes: Float64Array

    @classmethod
    def from_comparison(cls, comparison: NeighbourComparison, query_indices: Int64Array) -> Self:
        """Select the words `query_indices`, which must be among the queries of `comparison`."""
        rows = np.searchsorted(comparison.before.query_indices, query_indices)
        before, after = (
            side.neighbour_indices[rows] for side in (comparison.before, comparison.after)
        )
        query_rows, ranks = np.indices(before.shape).reshape(2, -1)
        ranks += 1
        matched_before, matched_after = (
            MatchedEdges(
                query_rows, own.ravel(), ranks, find_column_positions(own, other).ravel() + 1
            )
            for own, other in ((before, after), (after, before))
        )
        return cls(matched_before, matched_after, comparison.rounded_changes[rows])


def compare_edge_lists(before: EdgeList, after: EdgeList, query_indices: Int64Array) -> EdgeChanges:
    """Compute the total variation distance between each query's edge weights in two versions.

    A word's weights are scaled to sum to 1. Its change is 1 if it has weight in only one version,
    and 0 if it has none in either. Edges of equal weight share a rank.

    Parameters
    ----------
    before, after
        Edges between the same words, each word's by descending weight.
    query_indices
        The ascending indices of the words to compare.

    Returns
    -------
    EdgeChanges
        The matched edges, and the changes.
    """
    pair = [
        _select_edges(edges, np.isin(edges.sources, query_indices)) for edges in (before, after)
    ]
    rows = [np.searchsorted(query_indices, edges.sources) for edges in pair]
    totals = [
        np.bincount(rows[side], pair[side].weights, len(query_indices)) for side in range(len(pair))
    ]
    # The appended 0 is the value at position -1, which marks an edge that a version lacks.
    ranks = [np.append(_rank_by_weight(edges), 0) for edges in pair]
    fractions = [
        np.append(edges.weights / np.where(total > 0, total, 1)[edge_rows], 0)
        for edges, total, edge_rows in zip(pair, totals, rows, strict=True)
    ]
    positions = find_edge_positions(*pair), find_edge_positions(*reversed(pair))
    matched_before, matched_after = (
        MatchedEdges(rows[side], pair[side].targets, ranks[side][:-1], other_ranks[positions[side]])
        for side, other_ranks in enumerate(reversed(ranks))
    )
    # For two distributions, ½ Σ |p − q| = 1 − Σ min(p, q).
    minima = np.minimum(fractions[0][:-1], fractions[1][positions[0]])
    retained_fractions = np.bincount(rows[0], minima, len(query_indices))
    changes = np.where(totals[0] + totals[1] > 0, 1 - retained_fractions, 0.0)
    rounded_changes = changes.clip(min=0).round(CHANGE_DECIMALS)
    return EdgeChanges(matched_before, matched_after, rounded_changes)


def find_edge_positions(edges: EdgeList, reference: EdgeList) -> Int64Array:
    """Return the index in `reference` of each of `edges`, or -1. Both must index the same words."""
    keys, reference_keys = (item.sources << 32 | item.targets for item in (edges, reference))
    _, indices, reference_indices = np.intersect1d(
        keys, reference_keys, assume_unique=True, return_indices=True
    )
    positions = np.full(len(edges), -1)
    positions[indices] = reference_indices
    return positions


def reindex_edges(edges: EdgeList, row_indices: Int64Array, word_count: int) -> EdgeList:
    """Restrict a graph's edges to some of its words.

    Parameters
    ----------
    edges
        The edges of the graph.
    row_indices
        The ascending rows of the words to retain.
    word_count
        The number of words in the graph.

    Returns
    -------
    EdgeList
        The edges between two of those words, whose ends are indices of `row_indices`.
    """
    index_by_row = np.full(word_count, -1)
    index_by_row[row_indices] = np.arange(len(row_indices))
    sources, targets = index_by_row[edges.sources], index_by_row[edges.targets]
    reindexed_edges = EdgeList(sources, targets, edges.cosines, edges.weights)
    return _select_edges(reindexed_edges, (sources >= 0) & (targets >= 0))


def _select_edges(edges: EdgeList, mask: BoolArray) -> EdgeList:
    return EdgeList(
        edges.sources[mask], edges.targets[mask], edges.cosines[mask], edges.weights[mask]
    )


def _rank_by_weight(edges: EdgeList) -> Int64Array:
    """Return 1 plus the number of heavier edges of the same source, for each edge."""
    ranks = edges.compute_ranks()
    starts_tie = (ranks == 1) | (edges.weights != np.roll(edges.weights, 1))
    tied_ranks: Int64Array = ranks[starts_tie][starts_tie.cumsum() - 1]
    return tied_ranks
