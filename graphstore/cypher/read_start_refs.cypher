CYPHER 5
MATCH (:TrainingRun {name: $name})-[link:STARTS_FROM]->(version:GraphVersion)
RETURN link.graph AS graph, version.ref AS ref
