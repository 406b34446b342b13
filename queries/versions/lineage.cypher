CYPHER 5
// A version and all of its ancestors, newest first.
// :param {at: 'base'}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH ancestor_path = (version)-[:PARENT*0..]->(ancestor)
WITH ancestor, min(length(ancestor_path)) AS generations
MATCH (run:TrainingRun)-[:HAS]->(ancestor)
RETURN ancestor.ref AS ref, generations, run.method AS method,
       COLLECT {
         MATCH (ancestor)-[link:PARENT]->(parent)
         RETURN parent.ref ORDER BY link.merged IS NOT NULL, parent.ref
       } AS parents
ORDER BY ancestor.id DESC
