CYPHER 5
// Also delete the words that are left without relationships, attributes or other labels.
// Without the store's lock, two deletions could deadlock on a word, or each leave it to the other.
MATCH (meaning:Meaning {version: $version_id})
WITH meaning LIMIT $limit
OPTIONAL MATCH (meaning)-[:OF]->(word:VocabularyWord)
DETACH DELETE meaning
WITH collect(word) AS words, count(DISTINCT meaning) AS deleted_count
CALL (words) {
  UNWIND words AS word
  WITH word WHERE NOT EXISTS { (word)--() }
  SET word.text = word.text  // Takes the write lock, so it waits for any writer that links to the word.
  WITH word WHERE keys(word) = ['text'] AND size(labels(word)) = 1 AND NOT EXISTS { (word)--() }
  DELETE word
}
RETURN deleted_count
