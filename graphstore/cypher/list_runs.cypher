CYPHER 5
// Every run, oldest first, with its versions and the other runs' versions that it depends on.
MATCH (run:TrainingRun)
RETURN run.name AS name, run.method AS method, run.status AS status,
       COLLECT {
         MATCH (run)-[:HAS]->(version:GraphVersion)
         RETURN version {.ref, .graph, .iteration} AS entry ORDER BY version.id
       } AS versions,
       COLLECT {
         MATCH (run)-[:USES|STARTS_FROM]->(version:GraphVersion) RETURN version.ref
       } AS dependency_refs,
       COLLECT {
         MATCH (run)-[:HAS]->()-[:PARENT]->(parent:GraphVersion) WHERE parent.run <> run.name
         RETURN parent.ref
       } AS parent_refs
ORDER BY run.created
