CYPHER 5
MATCH (:GraphVersion {ref: $ref})-[:HAS_COMMUNITY]->(community)
RETURN community.id AS community_id, community.label AS label
ORDER BY community.size DESC, community_id
