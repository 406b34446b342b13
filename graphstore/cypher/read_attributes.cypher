CYPHER 5
UNWIND $words AS text
MATCH (word:VocabularyWord {text: text}) WHERE size(keys(word)) > 1
RETURN collect(text) AS words, collect(properties(word)) AS attributes
