CYPHER 5
// The sizes that determine the batches in which a draft is deleted.
CALL () {
  MATCH (meaning:Meaning {version: $version_id})
  RETURN collect(id(meaning)) AS node_ids, collect(COUNT { (meaning)-[:NEAR]->() }) AS degrees
}
RETURN node_ids, degrees, COLLECT {
  MATCH (meaning:Meaning {version: $version_id}) WHERE meaning.vector IS :: LIST<FLOAT> NOT NULL
  RETURN size(meaning.vector) LIMIT 1
} AS dimensions
