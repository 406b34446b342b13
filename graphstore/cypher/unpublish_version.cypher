CYPHER 5
// Convert a version to an abandoned draft of no run, so that a new run of the same name does not
// wait for its deletion. Its children are linked to its parents.
MATCH (version:GraphVersion {ref: $ref})
CALL (version) {
  MATCH (child:GraphVersion)-[child_link:PARENT]->(version)-[parent_link:PARENT]->(parent:GraphVersion)
  WITH child, parent, coalesce(child_link.merged, parent_link.merged) AS is_merged
  MERGE (child)-[link:PARENT]->(parent)
  ON CREATE SET link.merged = is_merged
  ON MATCH SET link.merged = CASE WHEN is_merged THEN link.merged END
}
CALL (version) { MATCH (tag:VersionTag)-[:POINTS_TO]->(version) DETACH DELETE tag }
CALL (version) { MATCH (version)-[:HAS_SCORE]->(score:VersionScore) DETACH DELETE score }
CALL (version) { MATCH (version)-[link:!HAS_COMMUNITY&!HAS_CHECKPOINT]-() DELETE link }
REMOVE version:GraphVersion, version.ref, version.run
SET version:DraftVersion, version.abandoned = true
RETURN version.id AS draft_id
