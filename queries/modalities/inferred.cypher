CYPHER 5
// The words whose vectors a run inferred, each with its missing modalities.
// :param {run: 'base'}
MATCH (tag:VersionTag)-[:POINTS_TO]->(version)
WHERE tag.name STARTS WITH $run + '/' AND version.graph <> 'joint'
MATCH (meaning:Meaning {version: version.id}) WHERE meaning.inferred
WITH meaning.word AS word, version.graph AS modality ORDER BY modality
RETURN word, collect(modality) AS modalities
ORDER BY word
