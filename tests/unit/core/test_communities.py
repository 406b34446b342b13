"""Community ids follow their words from a parent version."""

import numpy as np
import pytest

from wordstrata.core.communities import renumber_communities
from wordstrata.core.records import Graph


@pytest.mark.parametrize(
    ("communities", "expected"),
    [
        ([0, 0, 0, 1, 1, 1, 1], [5, 5, 5, 2, 2, 2, 2]),
        ([1, 1, 1, 0, 0, 0, 0], [5, 5, 5, 2, 2, 2, 2]),
        ([1, 1, 0, 2, 2, 2, 3], [5, 5, 6, 2, 2, 2, 7]),
    ],
)
def test_renumber_communities_reuses_matching_parent_ids(communities, expected):
    graph = Graph(list("abcdefg"), None, np.array(communities), None, None)
    renumbered = renumber_communities(graph, list("abcdef"), np.array([5, 5, 5, 2, 2, 2]))
    assert renumbered.communities.tolist() == expected
