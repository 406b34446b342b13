CYPHER 5
RETURN EXISTS { (:TrainingRun {name: $name}) }
    OR EXISTS { (:VersionTag {name: $name})-[:POINTS_TO]->() } AS is_taken
