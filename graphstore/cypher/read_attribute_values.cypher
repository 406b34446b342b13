CYPHER 5
MATCH (meaning:Meaning {version: $version_id})-[:OF]->(word)
WITH meaning.word AS word, word[$name] AS value WHERE value IS NOT NULL
RETURN collect(word) AS words, collect(value) AS values
