CYPHER 25
// As `read_vectors`, for a server that can send a VECTOR.
UNWIND $node_ids AS node_id
MATCH (meaning) WHERE id(meaning) = node_id AND meaning.version = $version_id
RETURN collect(vector(meaning.vector, $dimensions, FLOAT32)) AS vectors
