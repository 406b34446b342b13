"""Edits of trained versions."""

import pytest

from support.samples import WORDS, ingest_features
from wordstrata import HMSGE, ConflictError, InputError, NotFoundError


@pytest.fixture(scope="module")
def shared_workspace(module_workspace):
    """A workspace with the run `base`, to which each test adds runs under its own names."""
    workspace = ingest_features(module_workspace)
    workspace.train(HMSGE(dimensions=16), "base", seed=4, keep="final", device="cpu")
    return workspace


def test_edge_cut_from_query_is_idempotent_and_overridden_by_later_link(shared_workspace):
    workspace = shared_workspace
    query = "MATCH (m:Meaning {version: $version, word: $word})-[:NEAR]->(n) RETURN m, n.word"
    cut = workspace.edge_cut(at="base", tag="cut", query=query, parameters={"word": "w05"})
    neighbours = workspace.neighbours("w05", "base")["word"]
    assert sorted(cut.pairs) == sorted(sorted(["w05", word]) for word in neighbours)
    assert not workspace.edge_cut(at="base", tag="cut", pairs=cut.pairs).changed
    workspace.edge_link(*cut.pairs[0][::-1], at="cut", tag="relinked")
    kind_counts = workspace.query("versions.edits", at="relinked")["kind"].value_counts()
    assert kind_counts.to_dict() == {"cut": 9, "link": 1}
    assert not workspace.train(HMSGE(), "next", from_="relinked").unmet


def test_edge_cut_in_small_vocabulary_makes_word_the_furthest(shared_workspace):
    workspace = shared_workspace
    workspace.train(HMSGE(neighbours=3), "sparse", words=WORDS[1:60:8], keep="final")
    nearest_word = workspace.neighbours("w01", "sparse")["word"][0]
    workspace.edge_cut("w01", nearest_word, at="sparse", tag="sparse-cut")
    assert not workspace.train(HMSGE(), "sparse-next", from_="sparse-cut").unmet
    assert workspace.neighbours("w01", "sparse-next")["word"].iloc[-1] == nearest_word


def test_edge_cut_in_complete_graph_is_reported_as_unmet(shared_workspace):
    shared_workspace.train(HMSGE(), "dense", words=WORDS[1:9], keep="final")
    shared_workspace.edge_cut("w01", "w02", at="dense", tag="dense-cut")
    run = shared_workspace.train(HMSGE(), "dense-next", from_="dense-cut")
    assert run.unmet == [{"word": "w01", "word2": "w02", "kind": "cut"}]


@pytest.mark.parametrize(
    ("arguments", "error_type", "message"),
    [
        ({"pairs": [("w01", "w02"), ("w01", "w002")]}, NotFoundError, "Did you mean 'w02'"),
        ({"pairs": [("emu", "yak")]}, NotFoundError, "'emu', 'yak'"),
        ({"pairs": [("w01", "W01")]}, InputError, "with itself"),
        ({"pairs": [("w01", word) for word in WORDS[20:31]]}, InputError, "11 links"),
        ({"query": "RETURN 1, 2"}, InputError, "two words"),
        ({"query": "MATCH (n:Absent) RETURN n.a, n.b"}, InputError, "no pairs"),
        ({"query": "CREATE (:Note) RETURN 'w01', 'w02'"}, InputError, "--write"),
        ({"pairs": [("w01", "w02")], "tag": "base"}, ConflictError, "is taken"),
    ],
)
def test_edge_link_with_invalid_argument_stores_nothing(
    shared_workspace, neo4j_server, arguments, error_type, message
):
    node_count = neo4j_server.count_matches()
    with pytest.raises(error_type, match=message):
        shared_workspace.edge_link(**{"at": "base", "tag": "rejected", **arguments})
    assert neo4j_server.count_matches() == node_count
