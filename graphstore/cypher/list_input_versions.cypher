CYPHER 5
// Every version of one modality, oldest first.
MATCH (:TrainingRun {name: 'input'})-[:HAS]->(version:GraphVersion {graph: $modality})
RETURN version {.*, ingests: null, message: null} AS properties
ORDER BY version.id
