CYPHER 5
MATCH (:GraphVersion {ref: $ref})-[:HAS_COMMUNITY]->(community)
RETURN community.id AS community_id, community.centre AS centre
ORDER BY community_id
