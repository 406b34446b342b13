CYPHER 5
// For each graph of a run, the number of words whose vectors were ingested and not inferred.
// For the run `input`, `coverage` is the fraction of all ingested words, by exact spelling.
// :param {run: 'input'}
MATCH (tag:VersionTag)-[:POINTS_TO]->(version) WHERE tag.name STARTS WITH $run + '/'
WITH collect(version) AS versions
CALL (versions) {
  UNWIND versions AS version
  MATCH (meaning:Meaning {version: version.id})
  RETURN count(DISTINCT meaning.word) AS total
}
UNWIND versions AS version
WITH version, total,
     COUNT { MATCH (meaning:Meaning {version: version.id}) WHERE NOT meaning.inferred } AS given
RETURN version.graph AS graph, version.ref AS ref, given, total, toFloat(given) / total AS coverage
ORDER BY graph
