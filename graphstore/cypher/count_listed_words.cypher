CYPHER 5
UNWIND $words AS word
MATCH (meaning:Meaning {version: $version_id, word: word})
USING INDEX meaning:Meaning(version, word)
RETURN count(meaning) AS word_count
