CYPHER 5
// Count the relationships of a version's meanings that no hash covers.
MATCH (meaning:Meaning {version: $version_id})
RETURN count(CASE
         WHEN NOT EXISTS { (meaning)-[:OF]->(word) WHERE word.text = meaning.word } THEN 1
       END) AS unlinked_word_count,
       sum(COUNT { (meaning)-[:EDIT]->() }) AS edit_count
