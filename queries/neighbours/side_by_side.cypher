CYPHER 5
// A word's k nearest neighbours in each input and each latest graph of a version's run.
// :param {at: 'base', word: 'owl', k: 10}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (run:TrainingRun)-[:HAS]->(:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
CALL (run) {
  MATCH (run)-[:USES]->(version) RETURN version
  UNION
  MATCH (tag:VersionTag)-[:POINTS_TO]->(version) WHERE tag.name STARTS WITH run.name + '/'
  RETURN version
}
MATCH (meaning:Meaning {version: version.id, word: $word})
CALL (version, meaning) {
  CALL (version, meaning) {
    WITH meaning WHERE version.given_edges OR $k <= version.edges / version.words
    MATCH (meaning)-[edge:NEAR]->(neighbour)
    RETURN neighbour, edge.cosine AS cosine,
           CASE WHEN version.given_edges THEN edge.weight END AS given_weight
    UNION ALL
    WITH version.id AS version_id, meaning, meaning.vector AS query_vector
    WHERE version.given_edges IS NULL AND $k > version.edges / version.words
    MATCH (neighbour:Meaning {version: version_id}) WHERE neighbour <> meaning
    RETURN neighbour, 2 * vector.similarity.cosine(query_vector, neighbour.vector) - 1 AS cosine,
           null AS given_weight
  }
  RETURN neighbour, cosine
  ORDER BY given_weight DESC, cosine DESC, neighbour.word LIMIT toInteger($k)
}
WITH version, meaning, collect(neighbour.word) AS neighbours
RETURN version.ref AS ref, meaning.inferred AS inferred, neighbours
ORDER BY version.id
