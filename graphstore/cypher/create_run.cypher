CYPHER 5
CREATE (run:TrainingRun)
SET run = $properties, run.created = datetime()
WITH run
UNWIND $dependencies AS dependency
MATCH (version:GraphVersion {ref: dependency.ref, id: dependency.id})
CREATE (run)-[link:$(dependency.type)]->(version)
SET link = dependency.properties
RETURN count(*) AS dependency_count
