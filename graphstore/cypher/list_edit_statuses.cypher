CYPHER 5
// A link is satisfied by an edge in each direction, and a cut by no edge.
MATCH (source:Meaning {version: $version_id})-[edit:EDIT]->(target)
RETURN source.word AS word, target.word AS other_word, edit.kind AS kind,
       COUNT { (source)-[:NEAR]-(target) } = CASE edit.kind WHEN 'link' THEN 2 ELSE 0 END
         AS is_satisfied
ORDER BY word, other_word
