CYPHER 5
// Every tag and its version: user-defined tags, and those of each run and graph.
// :param {}
MATCH (tag:VersionTag)-[:POINTS_TO]->(version)
RETURN tag.name AS name, version.ref AS ref
ORDER BY name
