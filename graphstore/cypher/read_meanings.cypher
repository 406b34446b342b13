CYPHER 5
// Uses id(), because the long strings of elementId() take nearly half the time of reading the edges.
MATCH (meaning:Meaning {version: $version_id})
WITH collect(meaning.word) AS words, collect(id(meaning)) AS node_ids,
     collect(meaning.community) AS communities, collect(meaning.inferred) AS inferred
RETURN words, node_ids, communities, inferred, EXISTS {
  MATCH (meaning) WHERE id(meaning) = node_ids[0] AND meaning.count IS NOT NULL
} AS has_counts
