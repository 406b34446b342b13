CYPHER 5
RETURN EXISTS { (run:TrainingRun) WHERE run.tuning IS NOT NULL } AS exists
