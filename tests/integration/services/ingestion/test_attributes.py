"""Word attributes that are ingested with a modality."""

import pandas as pd
import pytest

from wordstrata import ConflictError

TABLE = pd.DataFrame({"word": ["bat", "Owl"], "kind": ["mammal", "bird"], "a": [1, 0], "b": [0, 1]})


def get_kinds(workspace):
    query = "MATCH (w:VocabularyWord) RETURN w.text, coalesce(w.kind, '')"
    return dict(workspace.cypher(query).to_numpy())


def test_ingest_attributes_reach_every_stored_spelling(workspace):
    workspace.ingest({"bat_(animal)": [1, 2], "owl": [2, 1], "emu": [1, 1]}, "text")
    assert workspace.ingest(TABLE, "norms").attributes == {"kind": 2}
    assert get_kinds(workspace) == {
        "bat": "mammal",
        "bat_(animal)": "mammal",
        "Owl": "bird",
        "owl": "bird",
        "emu": "",
    }


def test_ingest_overwrites_attribute_only_if_requested_with_replace(workspace, neo4j_server):
    workspace.ingest(TABLE, "norms")
    other_table, node_count = TABLE.assign(kind=["club", "bird"]), neo4j_server.count_matches()
    with pytest.raises(ConflictError, match="'bat' already has the kind 'mammal'"):
        workspace.ingest(other_table, "more", attributes="kind")
    assert neo4j_server.count_matches() == node_count
    assert workspace.ingest(other_table, "more", replace=True).attributes_kept == {"kind": ["bat"]}
    assert get_kinds(workspace)["bat"] == "mammal"
    assert not workspace.ingest(other_table, "more", attributes="kind", replace=True).changed
    assert get_kinds(workspace)["bat"] == "club"
