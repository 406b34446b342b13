CYPHER 5
UNWIND range(0, size($words) - 1) AS row_index
MERGE (word:VocabularyWord {text: $words[row_index]})
SET word += $attributes[row_index]
