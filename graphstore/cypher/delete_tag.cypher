CYPHER 5
MATCH (tag:VersionTag {name: $name})
DETACH DELETE tag
