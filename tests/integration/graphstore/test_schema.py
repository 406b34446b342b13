"""Which databases can hold a store, and isolation from other data in them."""

import zipfile

import pytest

from support.samples import get_example_parameters, ingest_features
from wordstrata import HMSGE, NotFoundError, StoreError

VECTORS = {"up": [0, 1], "down": [0, -1]}


# These tests are first, because schema changes discard the query plans that others have cached.
def test_cypher_index_procedures_without_write_return_rows(workspace, neo4j_server):
    neo4j_server.run_query("CREATE (:Document {text: 'owl', vector: [1.0, 0.0]})")
    neo4j_server.run_query("CREATE FULLTEXT INDEX test_text FOR (d:Document) ON EACH [d.text]")
    neo4j_server.run_query("CREATE VECTOR INDEX test_vector FOR (d:Document) ON d.vector")
    try:
        workspace.cypher("CALL db.awaitIndexes()")
        assert len(workspace.cypher("CALL db.index.fulltext.queryNodes('test_text', 'owl')")) == 1
        matches = workspace.cypher(
            "MATCH (d:Document) "
            "CALL db.index.vector.queryNodes('test_vector', 1, d.vector) YIELD score RETURN score"
        )
        assert len(matches) == 1
    finally:
        neo4j_server.run_query("DROP INDEX test_text")
        neo4j_server.run_query("DROP INDEX test_vector")


def test_opening_store_of_format_7_creates_missing_index(workspace, neo4j_server):
    neo4j_server.run_query("DROP INDEX wordstrata_version_id IF EXISTS")
    neo4j_server.run_query("CREATE (:WordstrataStore {name: 'wordstrata', format: 7})")
    assert workspace.log().empty
    assert ["wordstrata_version_id"] in neo4j_server.run_query("SHOW INDEXES YIELD name")


def test_ingest_after_crash_during_constraint_creation_completes_schema(workspace, neo4j_server):
    neo4j_server.run_query("DROP CONSTRAINT wordstrata_tag IF EXISTS")
    neo4j_server.run_query("CREATE INDEX wordstrata_tag FOR (tag:VersionTag) ON (tag.name)")
    assert workspace.ingest(VECTORS, "text").changed
    assert ["wordstrata_tag"] in neo4j_server.run_query("SHOW CONSTRAINTS YIELD name")
    assert ["wordstrata_meaning"] in neo4j_server.run_query("SHOW INDEXES YIELD name")


def test_reading_empty_database_creates_nothing(workspace, neo4j_server):
    assert workspace.log().empty
    with pytest.raises(NotFoundError, match="wordstrata ingest"):
        workspace.neighbours("owl", "base")
    with pytest.raises(NotFoundError, match="wordstrata ingest"):
        workspace.train(HMSGE(), "base")
    assert not neo4j_server.count_matches()


def test_other_data_is_neither_read_nor_changed(workspace, neo4j_server, tmp_path):
    def read_other_data():
        return neo4j_server.run_query(
            """MATCH (n:Word|Version|Tag|Run|Community) OPTIONAL MATCH (n)-[link]->(target)
            RETURN labels(n), n, type(link), link, target ORDER BY elementId(n), elementId(link)"""
        )

    neo4j_server.run_query(
        """UNWIND range(1, 30) AS id
        CREATE (w:Word {word: 'w01', text: 'secret', version: id, vector: [1.0]})
        CREATE (v:Version {id: id, ref: 'base/joint@1', run: 'base', note: 'secret'})
        CREATE (:Tag {name: 'base'})-[:POINTS_TO]->(v)-[:PARENT]->(v)<-[:HAS]-(:Run {name: 'base'})
        CREATE (w)-[:NEAR {cosine: 1.0}]->(w)-[:OF]->(:Community)<-[:HAS_COMMUNITY]-(v)"""
    )
    expected_data, node_count = read_other_data(), neo4j_server.count_matches()
    ingest_features(workspace).train(HMSGE(dimensions=4, iterations=0), "base")
    workspace.edge_link("w01", "w40", at="base", tag="fixed")
    for query in workspace.query().itertuples():
        assert "secret" not in workspace.query(query.name, get_example_parameters(query)).to_csv()
    backup_path = workspace.backup(tmp_path / "all.zip").path
    with zipfile.ZipFile(backup_path) as zip_file:
        assert not any(b"secret" in zip_file.read(name) for name in zip_file.namelist())
    workspace.prune()
    workspace.delete("fixed", "base", "input/text", "input/visual")
    assert neo4j_server.count_matches() == node_count + 2  # The format marker and the run `input`.
    workspace.restore(backup_path)
    assert read_other_data() == expected_data


def test_ingest_into_database_with_reserved_label_is_refused(workspace, neo4j_server):
    neo4j_server.run_query("CREATE (:Meaning {of: 'life'})")
    with pytest.raises(StoreError, match="'Meaning'"):
        workspace.ingest(VECTORS, "text")
    assert neo4j_server.count_matches() == 1


def test_opening_store_with_later_format_is_refused(workspace, neo4j_server):
    workspace.ingest(VECTORS, "text")
    neo4j_server.run_query("MATCH (store:WordstrataStore) SET store.format = store.format + 1")
    with (
        neo4j_server.connect_workspace() as reopened,
        pytest.raises(StoreError, match="Upgrade Wordstrata"),
    ):
        reopened.log()
