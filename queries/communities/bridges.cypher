CYPHER 5
// The words whose stored edges are distributed over the most communities.
// `participation` is 1 minus the sum of squared fractions of a word's edge weight per community.
// :requires edges
// :param {at: 'base', limit: 20}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (meaning:Meaning {version: version.id})
CALL (meaning) {
  MATCH (meaning)-[edge:NEAR]->(neighbour)
  WITH neighbour.community AS community_id, sum(edge.weight) AS weight WHERE weight > 0
  WITH community_id, weight ORDER BY weight DESC, community_id
  RETURN round(1 - sum(weight ^ 2) / sum(weight) ^ 2, 6) AS participation,
         collect(community_id) AS reaches
}
WITH version, meaning, participation, reaches WHERE size(reaches) > 1
ORDER BY participation DESC, meaning.word LIMIT toInteger($limit)
MATCH (version)-[:HAS_COMMUNITY]->(community_node {id: meaning.community})
RETURN meaning.word AS word, community_node.id AS community, community_node.label AS label,
       participation, reaches
ORDER BY participation DESC, word
