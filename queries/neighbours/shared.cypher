CYPHER 5
// The intersection of two words' k nearest neighbours, with the cosine to each of the two.
// :edges ($word)-[:NEAR]->(word), ($word2)-[:NEAR]->(word)
// :param {at: 'base', word: 'owl', word2: 'hawk', k: 10}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
UNWIND [$word, $word2] AS query_word
MATCH (meaning:Meaning {version: version.id, word: query_word})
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
WITH neighbour.word AS word, collect(cosine) AS cosines
WHERE size(cosines) = 2
RETURN word, cosines[0] AS cosine, cosines[1] AS cosine2
ORDER BY cosine + cosine2 DESC, word
