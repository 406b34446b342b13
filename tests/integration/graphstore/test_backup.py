"""Backing up and restoring."""

import pytest

from support.patching import SimulatedInterrupt, raise_interrupt, run_after_call
from support.samples import make_features
from support.store import count_orphan_nodes, get_version_hashes
from wordstrata import HMSGE, ConflictError, InputError
from wordstrata.graphstore import draft_writer, drafts, version_writer
from wordstrata.graphstore.version_reader import VersionReader

SMALL_HMSGE = HMSGE(dimensions=4, iterations=1)
ADD_USER_DATA = """MATCH (w:VocabularyWord {text: 'w01'}), (other:VocabularyWord {text: 'w02'})
SET w:Bird, w += {seen: date('2020-02-29'), at: point({x: 1, y: 2}), for: [duration('P1M2DT3S')]}
CREATE (w)-[:HUNTS {since: 2}]->(other)"""

# A version's id changes in a restore, so its reference takes the id's place.
DUMP_NODES = """MATCH (n:!WordstrataStore)
OPTIONAL MATCH (version:GraphVersion {id: n.version})
RETURN elementId(n), labels(n), n {.*, id: null, version: version.ref}"""
DUMP_RELATIONSHIPS = """MATCH (source)-[link]->(target)
RETURN elementId(source), type(link), properties(link), elementId(target)"""


def dump_store(neo4j_server):
    """Return all nodes and relationships, in a form that is independent of their ids."""
    nodes = {
        element_id: repr((sorted(labels), sorted(properties.items())))
        for element_id, labels, properties in neo4j_server.run_query(DUMP_NODES)
    }
    relationships = [
        (nodes[source_id], link_type, sorted(properties.items()), nodes[target_id])
        for source_id, link_type, properties, target_id in neo4j_server.run_query(
            DUMP_RELATIONSHIPS
        )
    ]
    return sorted(nodes.values()), sorted(relationships)


def test_restore_after_interrupted_restore_reproduces_whole_store(
    workspace_with_inputs, neo4j_server, tmp_path
):
    source = workspace_with_inputs
    source.train(SMALL_HMSGE, "base", device="cpu")
    source.edge_cut("w01", "w02", at="base/text", tag="fixed")
    source.tag("base~1", "v1")
    with (
        run_after_call(version_writer, "publish_step", 1, raise_interrupt),
        pytest.raises(SimulatedInterrupt),
    ):
        source.train(SMALL_HMSGE, "interrupted", device="cpu")
    source.cypher(ADD_USER_DATA, write=True)
    expected_dump, expected_log = dump_store(neo4j_server), source.log()
    backup = source.backup(tmp_path / "all.zip")
    assert (backup.runs, backup.versions) == (["base", "fixed", "interrupted"], 11)
    with pytest.raises(ConflictError, match="never overwrites"):
        source.restore(backup.path)

    neo4j_server.delete_all()
    with neo4j_server.connect_workspace() as target:
        with (
            pytest.MonkeyPatch.context() as monkeypatch,
            run_after_call(draft_writer, "build_community_properties", 3, raise_interrupt),
        ):
            # A killed process does not delete its drafts.
            monkeypatch.setattr(drafts, "delete_abandoned_drafts", lambda *_, **__: None)
            with pytest.raises(SimulatedInterrupt):
                target.restore(backup.path)
        assert target.log().empty
        assert target.restore(backup.path) == backup
        assert dump_store(neo4j_server) == expected_dump
        assert target.log().equals(expected_log)
        assert neo4j_server.count_matches(
            "(w:Bird) WHERE w.seen.day = 29 AND w.at.y = 2 AND w.for[0].days = 2"
        )
        assert not count_orphan_nodes(neo4j_server)
        assert not target.train(SMALL_HMSGE, "base").changed
        target.resume("interrupted", device="cpu")
        assert get_version_hashes(target, "interrupted") == get_version_hashes(target, "base")


def test_backup_replaces_earlier_backup_but_no_other_file(workspace, tmp_path, write_file):
    workspace.ingest({"owl": [1, 2]}, "text")
    path = workspace.backup(tmp_path / "all.zip").path
    workspace.ingest({"owl": [3, 4]}, "visual")
    assert workspace.backup(path).versions == 2
    with pytest.raises(InputError, match="is not a backup"):
        workspace.backup(write_file("thesis.txt", "My work"))


@pytest.mark.parametrize("method_name", ["read_vectors", "read_counts", "read_details"])
def test_backup_during_prune_has_consistent_history(workspace, neo4j_server, tmp_path, method_name):
    workspace.ingest(make_features()["text"], "text")
    workspace.train(HMSGE(dimensions=4, layer=2, joint_iterations=1), "base", device="cpu")
    assert workspace.prune(dry_run=True).versions == [workspace.log()["ref"][2]]
    with run_after_call(VersionReader, method_name, 3, workspace.prune):
        backup = workspace.backup(tmp_path / "all.zip")
    expected_log = workspace.log()
    assert backup.versions == len(expected_log) == 3
    neo4j_server.run_query("MATCH (n:!WordstrataStore) DETACH DELETE n")
    workspace.restore(backup.path)
    assert workspace.log().equals(expected_log)
