CYPHER 5
// The relationships that match any of the pairs of words.
UNWIND $pairs AS pair
MATCH (meaning:Meaning {version: $version_id, word: pair.source})
USING INDEX meaning:Meaning(version, word)
MATCH (other_meaning:Meaning {version: $version_id, word: pair.target})
USING INDEX other_meaning:Meaning(version, word)
MATCH (meaning)-[relationship:NEAR|EDIT]-(other_meaning)
WHERE type(relationship) = pair.type AND (startNode(relationship) = meaning OR NOT pair.is_directed)
RETURN DISTINCT relationship
