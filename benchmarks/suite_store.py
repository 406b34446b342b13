"""Time writing and reading the versions of one iteration, beside conventional Cypher."""

from collections.abc import Iterable
from functools import partial

from measurement import measure_seconds, print_row, time_call
from suite_datasets import Dataset

from wordstrata import Workspace
from wordstrata.core.records import Graph, VersionContent
from wordstrata.graphstore.database import Database, Transaction
from wordstrata.graphstore.drafts import create_drafts, fill_drafts
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version

_BATCH_SIZE = 10_000
_CREATE_MEANINGS = """
UNWIND $rows AS row
MERGE (w:VocabularyWord {text: row.word})
CREATE (m:Meaning {version: $id, word: row.word, community: row.community, inferred: false})
CREATE (m)-[:OF]->(w)
WITH m, row CALL db.create.setNodeVectorProperty(m, 'vector', row.vector)
"""
_CREATE_EDGES = """
UNWIND $rows AS row
MATCH (a:Meaning {version: $id, word: row.a}) USING INDEX a:Meaning(version, word)
MATCH (b:Meaning {version: $id, word: row.b}) USING INDEX b:Meaning(version, word)
CREATE (a)-[:NEAR {cosine: row.cosine, weight: row.weight}]->(b)
"""
_DELETE_MEANINGS = """
MATCH (m:Meaning) WHERE m.version IN [-1, -2] CALL (m) { DETACH DELETE m } IN TRANSACTIONS
"""
_READ_QUERIES = (
    "MATCH (m:Meaning {version: $id}) RETURN m.word, m.community, m.vector",
    "MATCH (m:Meaning {version: $id})-[e:NEAR]->(n) RETURN m.word, n.word, e.cosine, e.weight",
)


def write_conventionally(database: Database, graphs: Iterable[Graph]) -> None:
    """Write `graphs` with an UNWIND of maps, and match each edge's words through the index."""
    for graph_number, graph in enumerate(graphs, 1):
        words, edges = graph.words, graph.edges
        meaning_rows = [
            {"word": word, "community": community, "vector": vector}
            for word, community, vector in zip(
                words, graph.communities.tolist(), graph.vectors.tolist(), strict=True
            )
        ]
        edge_columns = (array.tolist() for array in (edges.targets, edges.cosines, edges.weights))
        edge_rows = [
            {"a": word, "b": words[target], "cosine": cosine, "weight": weight}
            for word, *word_edges in zip(words, *edge_columns, strict=True)
            for target, cosine, weight in zip(*word_edges, strict=True)
        ]
        for query, rows in ((_CREATE_MEANINGS, meaning_rows), (_CREATE_EDGES, edge_rows)):
            for start in range(0, len(rows), _BATCH_SIZE):
                parameters = {"id": -graph_number, "rows": rows[start : start + _BATCH_SIZE]}
                database.run_query(query, parameters, write=True)


def read_conventionally(database: Database, versions: Iterable[Version]) -> None:
    """Read `versions` as one record for each word and each edge."""

    def read_records(query: str, version_id: int, transaction: Transaction) -> list[object]:
        return list(transaction.run_text(query, {"id": version_id}))

    for version in versions:
        for query in _READ_QUERIES:
            database.execute_read(partial(read_records, query, version.id))


def report_store(workspace: Workspace, dataset: Dataset) -> None:
    """Print the time to read and to write the last modality graphs of the run `base`."""
    status = workspace.server_status()
    database = Database.connect(status.uri, (status.username, workspace.server_password()))
    versions = {name: resolve_reference(database, f"base/{name}") for name in ("text", "visual")}

    def read_graphs() -> dict[str, Graph]:
        return {
            name: VersionReader.open(database, version).read_graph()
            for name, version in versions.items()
        }

    def write_graphs() -> None:
        contents = {name: VersionContent(graph) for name, graph in graphs.items()}
        with create_drafts(database, "(benchmark)", contents) as draft_ids:
            fill_drafts(database, draft_ids, contents, lambda _: None)

    read_seconds, graphs = time_call(read_graphs)
    peer_read_seconds = peer_write_seconds = ""
    if not dataset.is_large:
        peer_read_seconds = measure_seconds(
            partial(read_conventionally, database, versions.values())
        )
        # A warm-up, so that neither write pays for query planning and JIT compilation.
        write_conventionally(database, list(graphs.values())[: dataset.repeat_count])
        database.run_query(_DELETE_MEANINGS, {}, write=True)
    write_seconds = measure_seconds(write_graphs)
    if not dataset.is_large:
        peer_write_seconds = measure_seconds(
            partial(write_conventionally, database, graphs.values())
        )
    print_row("Reading two versions", "", "", read_seconds, "", peer_read_seconds)
    print_row("Writing two versions", "", "", write_seconds, "", peer_write_seconds)
    database.close()
