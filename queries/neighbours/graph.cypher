CYPHER 5
// A word (rank 0) and its stored neighbours, with their communities and the edges among them.
// :edges ($word)-[:NEAR]-(word), (word)-[:NEAR]->(links)
// :param {at: 'base', word: 'owl', k: 10}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (meaning:Meaning {version: version.id, word: $word})
CALL (version, meaning) {
  CALL (version, meaning) {
    MATCH (meaning)-[edge:NEAR]->(neighbour)
    RETURN neighbour, edge.cosine AS cosine,
           CASE WHEN version.given_edges THEN edge.weight END AS given_weight
    UNION ALL
    WITH version.id AS version_id, meaning, meaning.vector AS query_vector WHERE version.edges = 0
    MATCH (neighbour:Meaning {version: version_id}) WHERE neighbour <> meaning
    RETURN neighbour, 2 * vector.similarity.cosine(query_vector, neighbour.vector) - 1 AS cosine,
           null AS given_weight
  }
  WITH neighbour, cosine
  ORDER BY given_weight DESC, cosine DESC, neighbour.word LIMIT toInteger($k)
  RETURN collect(neighbour) AS neighbours, collect(cosine) AS cosines
}
UNWIND range(0, size(neighbours)) AS rank
WITH version, meaning, neighbours, rank,
     ([meaning] + neighbours)[rank] AS source, ([1.0] + cosines)[rank] AS cosine
MATCH (version)-[:HAS_COMMUNITY]->(community_node {id: source.community})
RETURN source.word AS word, rank, cosine,
       community_node.id AS community, community_node.label AS label, source.inferred AS inferred,
       COLLECT {
         MATCH (source)-[:NEAR]->(target) WHERE target IN neighbours
         RETURN target.word ORDER BY target.word
       } AS links,
       [(meaning)-[edit:EDIT]-(source) | edit.kind][0] AS edit
ORDER BY rank
