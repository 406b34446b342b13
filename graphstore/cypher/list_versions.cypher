CYPHER 5
// Every published version, or those of $run, oldest first. `ingests` grows with each `add`.
MATCH (version:GraphVersion) WHERE $run IS NULL OR version.run = $run
RETURN version {.*, ingests: null} AS properties
ORDER BY version.id
