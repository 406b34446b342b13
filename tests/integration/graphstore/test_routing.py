"""A connection with the routing scheme `neo4j://`."""

from support.samples import ingest_features
from wordstrata import HMSGE, Workspace


def test_train_with_routed_connection_reads_its_own_writes(workspace, neo4j_server):
    routing_uri = neo4j_server.uri.replace("bolt", "neo4j")
    with Workspace.connect(routing_uri, neo4j_server.auth) as routed_workspace:
        ingest_features(routed_workspace).train(HMSGE(iterations=0), "base")
        assert routed_workspace.vectors("base").equals(workspace.vectors("base"))
