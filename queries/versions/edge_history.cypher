CYPHER 5
// The cosine, rank, weight and edit of a word pair in each version of a graph, oldest first.
// `rank` is that of `word2` among the neighbours of `word`. `weight` is null without a stored edge,
// and so is `rank` in an ingested graph.
// :param {at: 'base/visual', word: 'owl', word2: 'hawk'}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (latest_version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (latest_version) (
  (child)-[link:PARENT]->(parent)
  WHERE link.merged IS NULL AND parent.graph = child.graph
        AND (parent.run <> 'input' OR child.run = 'input')
)* (version)
MATCH (source:Meaning {version: version.id, word: $word})
MATCH (target:Meaning {version: version.id, word: $word2})
OPTIONAL MATCH (source)-[edge:NEAR]->(target)
OPTIONAL MATCH (source)-[edit:EDIT]-(target)
WITH version, source, target, edge, edit, source.vector AS source_vector,
     vector.similarity.cosine(source.vector, target.vector) AS similarity
// The rank counts `target` and every neighbour that precedes it.
CALL (version, source, target, edge, source_vector, similarity) {
  MATCH (source)-[other_edge:NEAR]->(neighbour)
  WHERE CASE WHEN version.given_edges AND other_edge.weight <> edge.weight
             THEN other_edge.weight > edge.weight
             ELSE other_edge.cosine > edge.cosine
                  OR other_edge.cosine = edge.cosine AND neighbour.word < target.word END
  RETURN neighbour
  UNION ALL
  WITH version.id AS version_id WHERE edge IS NULL AND version.given_edges IS NULL
  MATCH (neighbour:Meaning {version: version_id})
  WHERE neighbour <> source
        AND vector.similarity.cosine(source_vector, neighbour.vector) > similarity
  RETURN neighbour
  UNION ALL
  RETURN target AS neighbour
}
WITH version, edge, edit, similarity, count(neighbour) AS rank
RETURN version.ref AS ref, coalesce(edge.cosine, 2 * similarity - 1) AS cosine,
       CASE WHEN edge IS NOT NULL OR version.given_edges IS NULL THEN rank END AS rank,
       edge.weight AS weight, edit.kind AS edit
ORDER BY version.id
