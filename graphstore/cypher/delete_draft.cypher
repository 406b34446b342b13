CYPHER 5
MATCH (draft:DraftVersion {id: $version_id})
OPTIONAL MATCH (draft)-[:HAS_COMMUNITY]->(community:MeaningCommunity)
DETACH DELETE draft, community
