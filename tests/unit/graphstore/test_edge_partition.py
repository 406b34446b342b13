"""Edge groups cover a graph, and the groups of a round can be written concurrently."""

from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wordstrata.graphstore.edge_partition import partition_edges


@given(st.integers(1, 60), st.integers(1, 5), st.integers(0, 1000))
def test_partition_edges_covers_each_edge_once_without_conflicts(word_count, degree, seed):
    rng = np.random.default_rng(seed)
    sources, targets = rng.integers(word_count, size=(2, word_count * degree))
    written_indices = []
    for groups in partition_edges(sources, targets):
        written_indices += np.concatenate(groups).tolist()
        node_sets = [{*sources[group], *targets[group]} for group in groups]
        written_pairs = [{sources[index], targets[index]} for index in written_indices]
        for first_nodes, second_nodes in combinations(node_sets, 2):
            assert not any(pair & first_nodes and pair & second_nodes for pair in written_pairs)
    assert sorted(written_indices) == list(range(targets.size))


def test_partition_edges_of_clustered_graph_leaves_few_for_the_serial_round():
    rng = np.random.default_rng(0)
    clusters = rng.permutation(2000).reshape(40, 50)
    targets = np.empty((2000, 10), np.int64)
    targets[clusters] = np.stack([rng.choice(members, (50, 10)) for members in clusters])
    first_round, _, [serial_group] = partition_edges(np.arange(2000).repeat(10), targets.ravel())
    assert len(serial_group) < 0.02 * targets.size
    assert min(map(len, first_round)) > 0.22 * targets.size
