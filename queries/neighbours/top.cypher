CYPHER 5
// The k nearest neighbours of a word. In an ingested graph, its k edges with the highest weights.
// Ranks beyond the stored edges are computed from the vectors, and their `weight` is null.
// `edit` is link or cut for an edited pair. `version_edits` counts edits and user-set weights.
// :edges ($word)-[:NEAR]->(word)
// :param {at: 'base', word: 'owl', k: 10}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (meaning:Meaning {version: version.id, word: $word})
CALL (version, meaning) {
  MATCH (meaning)-[edge:NEAR]->(neighbour)
  RETURN neighbour.word AS word, edge.cosine AS cosine, edge
  UNION ALL
  WITH version.id AS version_id, meaning, meaning.vector AS query_vector,
       [(meaning)-[:NEAR]->(neighbour) | neighbour] AS stored_neighbours
  WHERE version.given_edges IS NULL AND $k > size(stored_neighbours)
  MATCH (neighbour:Meaning {version: version_id})
  WHERE neighbour <> meaning AND NOT neighbour IN stored_neighbours
  // vector.similarity.cosine returns (1 + cosine) / 2.
  RETURN neighbour.word AS word,
         2 * vector.similarity.cosine(query_vector, neighbour.vector) - 1 AS cosine, null AS edge
}
WITH version, meaning, word, cosine, edge
ORDER BY edge IS NULL, CASE WHEN version.given_edges THEN edge.weight END DESC, cosine DESC, word
LIMIT toInteger($k)
WITH version, meaning, collect({word: word, cosine: cosine, edge: edge}) AS neighbours
UNWIND range(1, size(neighbours)) AS rank
WITH version, meaning, rank, neighbours[rank - 1] AS neighbour
RETURN neighbour.word AS word, rank, neighbour.cosine AS cosine, neighbour.edge.weight AS weight,
       version.ref AS ref,
       [(meaning)-[edit:EDIT]-(other) WHERE other.word = neighbour.word | edit.kind][0] AS edit,
       neighbour.edge.original_weight AS original_weight,
       version.edits + coalesce(version.user_weights, 0) AS version_edits
