CYPHER 5
// The mutual k nearest neighbours of a word.
// `rank_back` is the word's rank in each neighbour's list.
// :edges ($word)-[:NEAR]-(word)
// :param {at: 'base', word: 'owl', k: 10}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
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
WITH version, meaning, neighbour AS candidate, cosine AS candidate_cosine
CALL (version, candidate) {
  CALL (version, candidate) {
    WITH candidate WHERE version.given_edges OR $k <= version.edges / version.words
    MATCH (candidate)-[edge:NEAR]->(neighbour)
    RETURN neighbour, edge.cosine AS cosine,
           CASE WHEN version.given_edges THEN edge.weight END AS given_weight
    UNION ALL
    WITH version.id AS version_id, candidate, candidate.vector AS query_vector
    WHERE version.given_edges IS NULL AND $k > version.edges / version.words
    MATCH (neighbour:Meaning {version: version_id}) WHERE neighbour <> candidate
    RETURN neighbour, 2 * vector.similarity.cosine(query_vector, neighbour.vector) - 1 AS cosine,
           null AS given_weight
  }
  RETURN neighbour, cosine
  ORDER BY given_weight DESC, cosine DESC, neighbour.word LIMIT toInteger($k)
}
WITH meaning, candidate, candidate_cosine, collect(neighbour.word) AS candidate_neighbours
WHERE $word IN candidate_neighbours
RETURN candidate.word AS word, candidate_cosine AS cosine,
       [rank IN range(1, size(candidate_neighbours))
        WHERE candidate_neighbours[rank - 1] = $word][0] AS rank_back,
       [(meaning)-[edit:EDIT]-(candidate) | edit.kind][0] AS edit
ORDER BY cosine DESC, word
