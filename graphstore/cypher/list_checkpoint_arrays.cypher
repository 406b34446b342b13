CYPHER 5
MATCH (:GraphVersion {ref: $ref, id: $version_id})-[:HAS_CHECKPOINT]->(chunk)
RETURN DISTINCT chunk.array AS array_name, chunk.parts AS chunk_count
ORDER BY array_name
