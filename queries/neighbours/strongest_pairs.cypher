CYPHER 5
// The word pairs with the highest cosines, among the stored edges.
// :requires edges
// :edges (word)-[:NEAR]-(word2)
// :param {at: 'base', limit: 20}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (meaning:Meaning {version: version.id})-[edge:NEAR]->()
WITH meaning, max(edge.cosine) AS max_cosine ORDER BY max_cosine DESC
WITH collect([meaning, max_cosine]) AS sources
// A pair has at most two edges, so the strongest edges of 2 * limit words make `limit` pairs.
// Only edges that are at least as strong need their words read.
WITH sources, coalesce(sources[2 * toInteger($limit) - 1][1], -2) AS min_cosine
UNWIND [source IN sources WHERE source[1] >= min_cosine | source[0]] AS meaning
MATCH (meaning)-[edge:NEAR]->(neighbour) WHERE edge.cosine >= min_cosine
WITH CASE WHEN meaning.word < neighbour.word THEN [meaning.word, neighbour.word]
          ELSE [neighbour.word, meaning.word] END AS pair,
     [(meaning)-[edit:EDIT]-(neighbour) | edit.kind][0] AS edit, max(edge.cosine) AS cosine
RETURN pair[0] AS word, pair[1] AS word2, cosine, edit
ORDER BY cosine DESC, word, word2
LIMIT toInteger($limit)
