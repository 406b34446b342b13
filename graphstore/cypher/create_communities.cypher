CYPHER 5
// Idempotent: a version that already has communities is not changed.
MATCH (version:DraftVersion|GraphVersion {id: $version_id})
WHERE NOT EXISTS { (version)-[:HAS_COMMUNITY]->() }
UNWIND $communities AS community_properties
CREATE (version)-[:HAS_COMMUNITY]->(community:MeaningCommunity)
SET community = community_properties
RETURN count(*) AS community_count
