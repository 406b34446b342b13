CYPHER 5
// Every version, in creation order. A non-null `run` selects the versions of that run.
// :param {run: null}
MATCH (training_run:TrainingRun)-[:HAS]->(version:GraphVersion)
WHERE $run IS NULL OR training_run.name = $run
RETURN version.ref AS ref, version.run AS run, version.graph AS graph,
       version.iteration AS iteration, version.words AS words, version.edges AS edges,
       version.dimensions AS dimensions, version.loss AS loss, version.edits AS edits,
       COLLECT {
         MATCH (version)-[link:PARENT]->(parent)
         RETURN parent.ref ORDER BY link.merged IS NOT NULL, parent.ref
       } AS parents,
       COLLECT { MATCH (tag:VersionTag)-[:POINTS_TO]->(version) RETURN tag.name ORDER BY tag.name }
       AS tags,
       training_run.method AS method, training_run.status AS status, version.seed AS seed,
       version.settings AS settings, version.inputs AS inputs, training_run.corpus AS corpus,
       version.visual_loss AS visual_loss, version.words_per_second AS words_per_second,
       version.recall AS recall, version.hash AS hash, version.source AS source,
       version.source_sha256 AS source_sha256, version.software AS software,
       version.device AS device,
       replace(toString(version.created), '[UTC]', '') AS created,
       version.message AS message, coalesce(version.user_weights, 0) AS user_weights
ORDER BY version.id
