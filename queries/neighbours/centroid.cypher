CYPHER 5
// The k other words nearest to the mean of the unit vectors of `words`, by exact search.
// :param {at: 'base', words: ['owl', 'hawk'], k: 10}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
UNWIND $words AS query_word
MATCH (member:Meaning {version: version.id, word: query_word})
WITH version.id AS version_id, collect(DISTINCT member) AS members
WITH version_id, members, COLLECT {
  UNWIND members AS member
  WITH member.vector AS values
  WITH values, sqrt(reduce(total = 0.0, value IN values | total + value ^ 2)) AS norm
  UNWIND range(0, size(values) - 1) AS dimension
  WITH dimension, avg(values[dimension] / norm) AS mean
  RETURN mean ORDER BY dimension
} AS centroid
MATCH (meaning:Meaning {version: version_id}) WHERE NOT meaning IN members
RETURN meaning.word AS word, 2 * vector.similarity.cosine(centroid, meaning.vector) - 1 AS cosine
ORDER BY cosine DESC, word
LIMIT toInteger($k)
