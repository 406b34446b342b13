CYPHER 5
MATCH (version:GraphVersion)-[:HAS_SCORE]->(score:VersionScore)
WHERE version.id IN $version_ids
RETURN score {.*, version_id: version.id, created: score.created.epochMillis} AS properties
ORDER BY score.benchmark, score.metric, score.basis
