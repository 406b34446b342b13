CYPHER 5
MATCH (tag:VersionTag)-[:POINTS_TO]->(version)
RETURN tag.name AS name, version.ref AS ref
ORDER BY name
