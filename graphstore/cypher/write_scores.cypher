CYPHER 5
// A score replaces any with the same benchmark, metric and basis (the hash of the judgements used).
UNWIND $scores AS entry
MATCH (version:GraphVersion {id: entry.version_id})
MERGE (version)-[:HAS_SCORE]->(score:VersionScore {
  benchmark: entry.benchmark, metric: entry.metric, basis: entry.basis
})
SET score += entry.statistics, score.created = datetime()
