CYPHER 5
MATCH (version:GraphVersion) WHERE version.edits IS NULL
SET version.edits = 0
