CYPHER 5
// The first parent of the version $ref if that is an edit, or else the version of the same graph
// that its run continues.
MATCH (run:TrainingRun)-[:HAS]->(version:GraphVersion {ref: $ref})
MATCH (version)-[link:PARENT]->(parent:GraphVersion {graph: version.graph})
WHERE link.merged IS NULL AND (run.method = 'edit' OR EXISTS { (run)-[:STARTS_FROM]->(parent) })
RETURN parent.ref AS ref
