"""Increments: updates, removals, those that change nothing, replays and concurrent ones."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from support.local_server import wait_until
from support.store import count_orphan_nodes
from wordstrata import ConflictError, InputError, NotFoundError
from wordstrata.graphstore.input_versions import lock_modality

BIRDS = {"emu": [1, 2], "owl": [2, 1]}
FISH = {"cod": [3, 1], "eel": [1, 3]}


def get_head_vectors(workspace):
    return workspace.vectors("input/text").T.to_dict("list")


def test_ingest_update_with_remove_equals_ingest_of_result(workspace):
    workspace.ingest(BIRDS | FISH, "text")
    source = {"owl": [5, 1], "yak": [4, 3], "emu": [1.0001, 2]}
    result = workspace.ingest(source, "text", update=True, remove=["COD", "gnu"], message="Night 1")
    assert (result.ref, result.rounded) == ("input/text@1", 1)
    assert (result.added, result.updated, result.removed) == (["yak"], ["owl"], ["cod"])
    assert (result.matches, result.missing) == ({"COD": ["cod"]}, ["gnu"])
    workspace.ingest({"eel": [1, 3], "emu": [1, 2], "owl": [5, 1], "yak": [4, 3]}, "expected")
    query = """
        MATCH (v:GraphVersion) WHERE v.ref IN ['input/text@1', 'input/expected@0']
        RETURN [v.hash, v.edge_hash, v.weight_hash] AS hashes, v.message AS message ORDER BY v.id
    """
    versions = workspace.cypher(query)
    assert versions["hashes"][0] == versions["hashes"][1]
    assert versions["message"][0] == "Night 1"
    assert not workspace.ingest(source, "text", update=True, remove=["COD", "gnu"]).changed


def test_ingest_empty_or_rounded_increment_stores_nothing(workspace, neo4j_server):
    with pytest.raises(NotFoundError, match="no modality 'text'"):
        workspace.ingest({}, "text", update=True)
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((2, 8)), list(BIRDS))
    workspace.ingest(frame, "text")
    node_count = neo4j_server.count_matches()
    for source, options, rounded_count in (
        ({}, {"add": True}, 0),
        (None, {"remove": []}, 0),
        (None, {"remove": ["gnu"]}, 0),
        (frame.astype(np.float16), {"update": True}, 2),
        (frame.astype(np.float16), {"add": True}, 2),
        (frame.round(5), {}, 2),
    ):
        result = workspace.ingest(source, "text", **options)
        assert (result.changed, result.ref, result.words) == (False, "input/text@0", 2)
        assert result.rounded == rounded_count
    assert neo4j_server.count_matches() == node_count
    assert workspace.ingest(frame.round(5), "text", replace=True).created


def test_ingest_replayed_add_does_not_undo_removal(workspace, caplog):
    workspace.ingest(BIRDS, "text")
    workspace.ingest(FISH, "text", add=True)
    workspace.ingest(modality="text", remove=["cod", "emu"])
    result = workspace.ingest(FISH, "text", add=True)
    assert (result.changed, result.ref, result.head) == (False, "input/text@1", "input/text@2")
    assert [item["item"] for item in result.skipped] == ["cod"]
    assert "--update" in caplog.text
    assert not workspace.ingest(modality="text", remove=["cod", "emu"]).changed
    assert workspace.prune().versions == ["input/text@0", "input/text@1"]
    assert not workspace.ingest(FISH, "text", add=True).changed
    assert not workspace.ingest(BIRDS, "text").changed
    assert workspace.ingest(FISH, "text", update=True).added == ["cod"]
    assert workspace.ingest({"emu": BIRDS["emu"]}, "text", add=True).head == "input/text@4"
    assert get_head_vectors(workspace) == BIRDS | FISH


def test_ingest_tagged_increments_replayed_in_any_order_store_nothing(workspace):
    workspace.ingest(BIRDS, "text")
    increments = [
        {"source": FISH, "add": True},
        {"remove": ["cod"]},
        {"source": {}, "update": True},
        {"source": FISH, "add": True},
        {"source": {"cod": [9, 1]}, "update": True},
    ]

    def apply_increment(index):
        return workspace.ingest(modality="text", tag=f"night{index}", **increments[index])

    refs = [apply_increment(index).ref for index in range(5)]
    assert refs == [f"input/text@{iteration}" for iteration in (1, 2, 2, 3, 4)]
    for index in (3, 1, 0, 4, 2):
        result = apply_increment(index)
        assert (result.changed, result.ref, result.head) == (False, refs[index], refs[-1])
    with pytest.raises(ConflictError, match="'night0' already points"):
        workspace.ingest(modality="text", remove=["owl"], tag="night0")


def test_ingest_remove_keeps_features_details_and_earlier_versions(workspace):
    workspace.ingest({"Mars": ["red"], "mars": ["verb"], "owl": ["flies"]}, "text")
    workspace.cypher("MATCH (m:Meaning) SET m.gloss = m.word, m.thumbnail = 'jpeg'", write=True)
    assert workspace.ingest(modality="text", remove=["Mars"], dry_run=True).removed == ["Mars"]
    assert workspace.ingest(modality="text", remove=["Mars"]).ref == "input/text@1"
    assert workspace.ingest(modality="text", remove=["Mars"]).missing == ["Mars"]
    query = """
        MATCH (:VersionTag {name: 'input/text'})-->(v) MATCH (m:Meaning {version: v.id})
        RETURN m.gloss, m.thumbnail, v.features ORDER BY m.word
    """
    features = ["flies", "red", "verb"]
    expected_rows = [["mars", "jpeg", features], ["owl", "jpeg", features]]
    assert workspace.cypher(query).to_numpy().tolist() == expected_rows
    assert "Mars" in workspace.vectors("input/text@0").index
    with pytest.raises(InputError, match="wordstrata delete input/text"):
        workspace.ingest(modality="text", remove=["mars", "owl"])


def test_ingest_concurrent_increments_are_all_applied(workspace, neo4j_server):
    workspace.ingest(BIRDS, "text")
    increments = [{"source": {word: FISH[word]}, "add": True} for word in FISH]
    with ThreadPoolExecutor(3) as pool, lock_modality(neo4j_server.database, "text"):
        futures = [
            pool.submit(workspace.ingest, modality="text", **increment)
            for increment in (*increments, {"remove": ["emu"]})
        ]
        wait_until(neo4j_server.has_blocked_transaction)
    assert sorted(future.result().ref[-1] for future in futures) == ["1", "2", "3"]
    assert get_head_vectors(workspace) == FISH | {"owl": [2, 1]}
    assert not count_orphan_nodes(neo4j_server)


def test_ingest_graph_increments_equal_ingest_of_result(workspace):
    workspace.cypher("CREATE (:Term {text: 'owl'})-[:IS_A]->(:Term {text: 'bird'})", write=True)
    query = "MATCH (a:Term)-->(b:Term) WHERE a.text <> $text RETURN a.text, b.text"
    workspace.ingest(modality="kinds", query=query, parameters={"text": ""})
    assert not workspace.ingest(
        query, "kinds", graph=True, add=True, parameters={"text": "owl"}
    ).changed
    edges = [("owl", "bird", 2.0), ("emu", "bird", 1.0), ("cod", "fish", 1.0)]
    with pytest.raises(ConflictError):
        workspace.ingest(edges, "kinds", graph=True, add=True)
    result = workspace.ingest(edges, "kinds", graph=True, update=True)
    assert (result.added, result.updated, result.edges) == (["cod", "emu", "fish"], ["owl"], 3)
    assert not workspace.ingest(edges, "kinds", graph=True, update=True).changed
    assert workspace.ingest(modality="kinds", remove=["cod", "fish"]).edges == 2
    assert workspace.ingest(edges[:2], "kinds", graph=True).ref == "input/kinds@2"
    with pytest.raises(InputError, match="graph"):
        workspace.ingest({"yak": np.ones(result.dimensions)}, "kinds", add=True)
