CYPHER 5
MATCH (version:GraphVersion {ref: $ref, id: $version_id})
RETURN properties(version) AS properties
