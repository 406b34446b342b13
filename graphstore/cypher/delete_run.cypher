CYPHER 5
MATCH (run:TrainingRun {name: $name})
CALL (run) {
  MATCH (tag:VersionTag) WHERE tag.name = run.name OR tag.name STARTS WITH run.name + '/'
  DETACH DELETE tag
}
DETACH DELETE run
