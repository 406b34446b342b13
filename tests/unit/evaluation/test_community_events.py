"""The detection of community splits, merges and trades."""

import numpy as np

from wordstrata.evaluation.community_events import find_community_events

GROUP_SIZES = [6, 4, 5, 4, 7, 1, 5]
COMMUNITIES = np.repeat([0, 0, 1, 2, 3, 3, 4], GROUP_SIZES)


def test_find_community_events_lists_splits_then_merges_then_trades():
    later_communities = np.repeat([0, 7, 1, 1, 3, 4, 4], GROUP_SIZES)
    assert list(find_community_events(COMMUNITIES, later_communities)) == [
        ("split", 0, 0),
        ("split", 0, 7),
        ("merged", 1, 1),
        ("merged", 2, 1),
        ("traded", 3, 4),
    ]


def test_find_community_events_with_renumbered_communities_finds_none():
    assert not list(find_community_events(COMMUNITIES, 9 - COMMUNITIES))
