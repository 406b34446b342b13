"""The hashes that are stored with a version."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wordstrata.core.constants import EditKind
from wordstrata.core.edge_list import EdgeList
from wordstrata.core.records import Edges
from wordstrata.graphstore.hashes import hash_edges, hash_edits, hash_weights


@given(st.permutations(range(4)), st.integers(0, 2), st.integers(0, 3))
def test_edge_hashes_depend_on_every_value_but_not_on_order(order, row, column):
    cosines, weights = np.random.default_rng(0).random((2, 3, 4), np.float32)
    edges = Edges(np.arange(12).reshape(3, 4), cosines, weights)
    permuted = Edges(edges.targets[:, order], cosines[:, order], weights[:, order])
    assert (hash_edges(permuted), hash_weights(permuted)) == (
        hash_edges(edges),
        hash_weights(edges),
    )
    for values in (permuted.cosines, permuted.weights):
        values[row, column] = np.nextafter(values[row, column], 2)
    assert hash_edges(permuted) != hash_edges(edges)
    assert hash_weights(permuted) != hash_weights(edges)


def test_edge_hashes_of_edge_list_depend_on_every_value_but_not_on_order():
    arrays = np.array([0, 0, 2]), np.array([2, 1, 0]), np.ones(3, np.float32), np.full(3, 0.1)

    def compute_hashes(arrays):
        return hash_edges(EdgeList(*arrays)), hash_weights(EdgeList(*arrays))

    assert compute_hashes([array[::-1] for array in arrays]) == compute_hashes(arrays)
    for array, value in zip(arrays, (1, 3, 0.5, np.float32(0.1)), strict=True):
        previous_hashes, array[2] = compute_hashes(arrays), value
        assert compute_hashes(arrays) != previous_hashes


def test_hash_edits_with_enum_kinds_equals_hash_of_stored_strings():
    assert hash_edits({("hawk", "owl"): EditKind.CUT}) == hash_edits({("hawk", "owl"): "cut"})
    assert hash_edits({}) is None
