CYPHER 5
UNWIND range(0, size($words) - 1) AS row_index
MERGE (word:VocabularyWord {text: $words[row_index]})
CREATE (meaning:Meaning {
  version: $version_id, word: $words[row_index], community: $communities[row_index],
  inferred: $inferred[row_index], count: $counts[row_index], checksum: $checksums[row_index]
})-[:OF]->(word)
WITH meaning, row_index
CALL db.create.setNodeVectorProperty(meaning, 'vector', $vectors[row_index])
RETURN collect(id(meaning)) AS node_ids
