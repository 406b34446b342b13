CYPHER 5
// Each element of $edits is [source word, target word, kind].
UNWIND $edits AS edit
MATCH (source:Meaning {version: $version_id, word: edit[0]})
MATCH (target:Meaning {version: $version_id, word: edit[1]})
CREATE (source)-[:EDIT {kind: edit[2]}]->(target)
RETURN count(*) AS edit_count
