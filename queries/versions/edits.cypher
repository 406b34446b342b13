CYPHER 5
// The edits of a version. `holds` is true if the stored edges satisfy the edit in both directions.
// :edges (word)-[:EDIT]-(word2)
// :param {at: 'fixed'}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
WITH version WHERE version.edits > 0
MATCH (source:Meaning {version: version.id})-[edit:EDIT]->(target)
RETURN source.word AS word, target.word AS word2, edit.kind AS kind,
       2 * vector.similarity.cosine(source.vector, target.vector) - 1 AS cosine,
       version.edges > 0 AND
       COUNT { (source)-[:NEAR]-(target) } = CASE edit.kind WHEN 'link' THEN 2 ELSE 0 END AS holds
ORDER BY word, word2
