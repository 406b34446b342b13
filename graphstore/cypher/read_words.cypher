CYPHER 5
MATCH (meaning:Meaning {version: $version_id})
RETURN collect(meaning.word) AS words
