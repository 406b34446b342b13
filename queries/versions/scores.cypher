CYPHER 5
// The scores that `evaluate` stored, by iteration. A non-null `run` selects the scores of that run.
// Scores with the same `basis` were measured on the same judgements.
// :param {run: null}
MATCH (version:GraphVersion)-[:HAS_SCORE]->(score_node:VersionScore)
WHERE $run IS NULL OR version.run = $run
RETURN version.ref AS ref, version.graph AS graph, version.iteration AS iteration,
       score_node.benchmark AS benchmark, score_node.metric AS metric, score_node.score AS score,
       score_node.low AS low, score_node.high AS high, score_node.used AS used,
       score_node.total AS total, score_node.basis AS basis,
       score_node.noise_ceiling_low AS noise_ceiling_low,
       score_node.noise_ceiling_high AS noise_ceiling_high
ORDER BY benchmark, metric, used DESC, basis, version.run, graph, iteration
