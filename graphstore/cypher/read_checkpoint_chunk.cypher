CYPHER 5
MATCH (:GraphVersion {ref: $ref, id: $version_id})-[:HAS_CHECKPOINT]->
      (chunk {array: $array_name, part: $chunk_index})
RETURN chunk.bytes AS content
