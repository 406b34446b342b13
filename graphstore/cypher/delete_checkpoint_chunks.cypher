CYPHER 5
MATCH (:DraftVersion {id: $version_id})-[:HAS_CHECKPOINT]->(chunk)
WITH chunk LIMIT $limit
DETACH DELETE chunk
RETURN count(*) AS deleted_count
