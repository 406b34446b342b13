"""Access and inspect the Neo4j server that the tests use."""

from wordstrata import Workspace
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.local.server import LocalServer


class Neo4jTestServer:
    """A real Neo4j server whose database the tests may erase."""

    def __init__(self, uri, auth):
        self.uri = uri
        self.auth = auth
        self.database = Database.connect(uri, auth)

    def run_query(self, text, **parameters):
        """Run a query with write access, and return its rows."""
        return self.database.run_query(text, parameters, write=True).rows

    def count_matches(self, pattern="()"):
        """Return the number of matches of a Cypher pattern."""
        return self.run_query(f"MATCH {pattern} RETURN count(*)")[0][0]

    def has_blocked_transaction(self):
        """Return whether any transaction is waiting for a lock."""
        rows = self.run_query("SHOW TRANSACTIONS YIELD status")
        return any(status.startswith("Blocked") for [status] in rows)

    def delete_all(self):
        """Delete every node and relationship."""
        self.run_query("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS")

    def connect_workspace(self):
        """Return a workspace with its own connection to this server."""
        return Workspace.connect(self.uri, self.auth)


def get_version_hashes(workspace, run):
    """Return the content hashes of a run's versions, oldest first."""
    return workspace.log(run)["hash"].tolist()


def get_server_process(workspace_directory):
    """Return the Java process of a workspace's running server."""
    return LocalServer(workspace_directory).find_process()


def count_orphan_nodes(neo4j_server):
    """Return the number of nodes that belong to no published version."""
    orphan_patterns = (
        "(:DraftVersion)",
        "(m:Meaning) WHERE NOT EXISTS { (:GraphVersion {id: m.version}) }",
        "(n:MeaningCommunity|VersionTag|CheckpointChunk) WHERE NOT (n)--(:GraphVersion)",
    )
    return sum(map(neo4j_server.count_matches, orphan_patterns))
