CYPHER 5
// The HM-SGE paper's rule: every word whose cosine is at least `share` times the maximum cosine.
// The nearest word is always included.
// :edges ($word)-[:NEAR]->(word)
// :param {at: 'base', word: 'owl', share: 0.9}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (meaning:Meaning {version: version.id, word: $word})
CALL (version, meaning) {
  OPTIONAL MATCH (meaning)-[edge:NEAR]->() WHERE version.given_edges IS NULL
  RETURN coalesce(min(edge.cosine) < $share * max(edge.cosine), false) AS edges_cover_threshold
}
CALL (version, meaning, edges_cover_threshold) {
  WITH meaning WHERE edges_cover_threshold
  MATCH (meaning)-[edge:NEAR]->(neighbour)
  RETURN neighbour, edge.cosine AS cosine
  UNION ALL
  WITH version.id AS version_id, meaning, meaning.vector AS query_vector
  WHERE NOT edges_cover_threshold
  MATCH (neighbour:Meaning {version: version_id}) WHERE neighbour <> meaning
  RETURN neighbour, 2 * vector.similarity.cosine(query_vector, neighbour.vector) - 1 AS cosine
}
WITH meaning, collect([neighbour, cosine]) AS candidates, max(cosine) AS max_cosine
UNWIND candidates AS candidate
WITH meaning, candidate[0] AS neighbour, candidate[1] AS cosine
WHERE cosine >= $share * max_cosine OR cosine = max_cosine
RETURN neighbour.word AS word, cosine, [(meaning)-[edit:EDIT]-(neighbour) | edit.kind][0] AS edit
ORDER BY cosine DESC, word
