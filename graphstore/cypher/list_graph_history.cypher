CYPHER 5
// Every run's versions of the graph $graph, each with its parents among them.
MATCH (version:GraphVersion {graph: $graph})
RETURN version {.*, ingests: null, features: null, settings: null} AS properties,
       [(version)-[:PARENT]->(parent:GraphVersion {graph: $graph}) | parent.id] AS parent_ids
ORDER BY version.id
