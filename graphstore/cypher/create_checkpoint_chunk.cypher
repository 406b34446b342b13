CYPHER 5
MATCH (draft:DraftVersion {id: $version_id})
CREATE (draft)-[:HAS_CHECKPOINT]->(:CheckpointChunk {
  array: $array_name, part: $chunk_index, parts: $chunk_count, bytes: $content
})
RETURN count(*) AS chunk_count
