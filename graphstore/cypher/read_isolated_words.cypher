CYPHER 5
MATCH (meaning:Meaning {version: $version_id})
WHERE NOT EXISTS { (meaning)-[:NEAR]-() }
RETURN collect(meaning.word) AS words
