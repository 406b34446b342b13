"""The summaries of the movement between two versions."""

import numpy as np

from wordstrata.explorer.map_movement import ChangedEdges, Movement

EDGES = ChangedEdges(np.array([0, 0, 2, 2, 3]), np.array([4, 1, 4, 0, 0]))


def test_list_targets_keeps_rank_order():
    assert [EDGES.list_targets(row) for row in range(5)] == [[4, 1], [], [4, 0], [0], []]


def test_count_targets_counts_only_masked_sources():
    source_mask = np.array([True, True, True, False, False])
    assert list(EDGES.count_targets(source_mask, 2).items()) == [(4, 2), (0, 1)]


def test_rank_communities_ignores_new_words_and_unchanged_communities():
    movement = Movement(np.array([0.25, np.nan, 1, 0, 0, np.nan]), EDGES, EDGES)
    means = movement.rank_communities(np.array([0, 0, 3, 3, 4, 7]), 5)
    assert list(means.items()) == [(3, 0.5), (0, 0.25)]
