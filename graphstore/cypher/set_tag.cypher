CYPHER 5
MATCH (version:GraphVersion {ref: $ref})
MERGE (tag:VersionTag {name: $name})
WITH tag, version
OPTIONAL MATCH (tag)-[previous_link:POINTS_TO]->()
DELETE previous_link
CREATE (tag)-[:POINTS_TO]->(version)
RETURN version.ref AS ref
