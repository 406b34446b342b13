CYPHER 5
MERGE (run:TrainingRun {name: $name})
SET run += $properties
