CYPHER 5
MATCH (version:DraftVersion {id: $version_id}) WHERE version.abandoned IS NULL
MATCH (run:TrainingRun {name: version.run})
REMOVE version:DraftVersion, version.touched
SET version:GraphVersion, version += $properties, version.created = datetime()
CREATE (run)-[:HAS]->(version)
WITH version
CALL (version) {
  MATCH (parent:GraphVersion) WHERE parent.ref IN $parent_refs
  CREATE (version)-[:PARENT]->(parent)
}
RETURN version.id AS version_id
