CYPHER 5
MATCH (source:Meaning {version: $version_id})-[edge:NEAR]->(target)
WHERE edge.original_weight IS NOT NULL
RETURN collect(source.word) AS words, collect(target.word) AS other_words,
       collect(edge.weight) AS weights, collect(edge.original_weight) AS original_weights
