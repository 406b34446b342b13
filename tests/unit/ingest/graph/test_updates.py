"""An updated graph equals the one that is read from all of its edges."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.graphs import index_weights, read_graph
from wordstrata import ConflictError, InputError
from wordstrata.core.records import Modality
from wordstrata.ingest.graph.updates import contains_graph, merge_graphs, remove_graph_words

PAIRS = [(first, second) for first in "abcde" for second in "abcde" if first != second]
WEIGHTS = st.dictionaries(st.sampled_from(PAIRS), st.integers(1, 2), min_size=1)


@given(WEIGHTS, WEIGHTS)
def test_merge_graphs_equals_graph_of_union(stored_weights, added_weights):
    stored, added = read_graph(stored_weights), read_graph(added_weights)
    merged = merge_graphs(stored, added, overwrite=True, ref="input/a@0")
    assert merged.compute_hash() == read_graph(stored_weights | added_weights).compute_hash()
    assert contains_graph(merged, added)
    assert contains_graph(stored, added) == (added_weights.items() <= stored_weights.items())


def test_merge_graphs_without_overwrite_accepts_only_rounded_weight():
    stored = read_graph([("a", "b", 0.1)])
    rounded = read_graph([("a", "b", float(np.float32(0.1))), ("b", "c", 1)])
    assert index_weights(merge_graphs(stored, rounded, overwrite=False, ref="r"))["a", "b"] == 0.1
    with pytest.raises(ConflictError, match="from 'a' to 'b'"):
        merge_graphs(stored, read_graph([("a", "b", 0.2)]), overwrite=False, ref="r")


def test_merge_graphs_with_vectors_is_rejected():
    graph = read_graph([("a", "b")])
    vectors = Modality(graph.words, graph.vectors)
    assert not contains_graph(graph, vectors)
    with pytest.raises(InputError, match="Cannot add vectors to r, which is a graph"):
        merge_graphs(graph, vectors, overwrite=True, ref="r")
    with pytest.raises(InputError, match="Cannot add a graph to r"):
        merge_graphs(vectors, graph, overwrite=True, ref="r")


def test_remove_graph_words_drops_their_edges_and_keeps_other_words():
    stored = read_graph({"a": ["b"], "b": ["c"], "c": ["d"]})
    expected = read_graph({"a": [], "c": ["d"]})
    assert remove_graph_words(stored, ["b"]).compute_hash() == expected.compute_hash()
    with pytest.raises(InputError, match="without an edge"):
        remove_graph_words(stored, ["b", "c"])
