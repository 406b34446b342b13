CYPHER 5
UNWIND $node_ids AS node_id
// The version is checked because Neo4j reuses the ids of deleted nodes.
MATCH (meaning) WHERE id(meaning) = node_id AND meaning.version = $version_id
RETURN collect(meaning.vector) AS vectors
