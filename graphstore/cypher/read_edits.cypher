CYPHER 5
MATCH (source:Meaning {version: $version_id})-[edit:EDIT]->(target)
RETURN source.word AS word, target.word AS other_word, edit.kind AS kind
ORDER BY word, other_word
