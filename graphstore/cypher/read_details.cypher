CYPHER 5
MATCH (meaning:Meaning {version: $version_id})
WHERE meaning.picture IS NOT NULL OR meaning.gloss IS NOT NULL
RETURN meaning.word AS word, meaning {.synset, .gloss, .pictures, .picture, .thumbnail} AS details
