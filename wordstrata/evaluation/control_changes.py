"""Measure how words change in a control: a pair of graphs that differ by noise alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from wordstrata.core.arrays import Float32Array, Float64Array, Int64Array, find_row_indices
from wordstrata.core.records import Graph
from wordstrata.evaluation.neighbour_change import (
    Neighbourhoods,
    compare_neighbourhoods,
    find_column_positions,
    reindex_targets,
)


@dataclass(frozen=True, eq=False)
class ControlChanges:
    """The changes of the words that both graphs of a control have.

    Attributes
    ----------
    word_indices
        The index of each word among the words of the diff, or -1 if the diff lacks it.
    changes
        The change of each word.
    overlaps
        The fraction of each word's neighbours that both graphs have.
    counts
        Each word's frequency in each corpus, shape (word_count, corpus_count), where
        `corpus_count` is 0, 1 or 2.
    """

    word_indices: Int64Array
    changes: Float32Array
    overlaps: Float64Array
    counts: Int64Array


def find_neighbourhoods(graph: Graph, words: list[str], k: int) -> Neighbourhoods:
    """Return the `k` nearest of `words` for each of `words`, all of which `graph` has."""
    row_indices = find_row_indices(graph.words, words)
    stored_neighbours = reindex_targets(graph.edges.targets, row_indices)
    return Neighbourhoods.from_vectors(
        graph.vectors[row_indices], stored_neighbours, np.arange(len(words)), k
    )


def compare_rerun(
    original: Neighbourhoods,
    recall: float | None,
    words: list[str],
    counts: Int64Array,
    rerun: Graph,
) -> ControlChanges:
    """Compare a version with a rerun of it under another seed.

    Parameters
    ----------
    original, recall
        The version's neighbourhoods of all of `words`, and the recall of its search.
    words
        The words of the diff.
    counts
        As for `ControlChanges`.
    rerun
        A graph that has all of `words`.

    Returns
    -------
    ControlChanges
        The changes of `words`.
    """
    pair = original, find_neighbourhoods(rerun, words, original.neighbour_indices.shape[1])
    return _measure_changes(pair, (recall, rerun.edges.recall), np.arange(len(words)), counts)


def compare_resplit(
    graphs: Sequence[Graph],
    get_counts: Callable[[list[str]], Int64Array],
    words: list[str],
    *,
    k: int,
    min_count: int,
) -> ControlChanges:
    """Compare two graphs within their own shared vocabulary, as a diff of them would.

    Parameters
    ----------
    graphs
        The graphs that were trained on the two parts of a random split.
    get_counts
        Returns the frequencies of some words in the two parts, shape (word_count, 2).
    words
        The words of the diff.
    k
        The maximum number of neighbours per word.
    min_count
        The count below which a word of a graph with counts is excluded.

    Returns
    -------
    ControlChanges
        The changes of the shared words. Empty if there are fewer than two.
    """
    first_words, second_words = (
        graph.words if graph.counts is None else compress(graph.words, graph.counts >= min_count)
        for graph in graphs
    )
    shared_words = sorted(set(first_words).intersection(second_words))
    if len(shared_words) < 2:
        return ControlChanges(
            np.zeros(0, np.int64), np.zeros(0, np.float32), np.zeros(0), get_counts([])
        )
    k = min(k, len(shared_words) - 1)
    return _measure_changes(
        [find_neighbourhoods(graph, shared_words, k) for graph in graphs],
        [graph.edges.recall for graph in graphs],
        find_row_indices(words, shared_words),
        get_counts(shared_words),
    )


def _measure_changes(
    pair: Sequence[Neighbourhoods],
    recalls: Sequence[float | None],
    word_indices: Int64Array,
    counts: Int64Array,
) -> ControlChanges:
    comparison = compare_neighbourhoods(pair, recalls)
    before, after = comparison.before, comparison.after
    is_kept = find_column_positions(before.neighbour_indices, after.neighbour_indices) >= 0
    return ControlChanges(word_indices, comparison.changes, is_kept.mean(1), counts)
