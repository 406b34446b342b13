CYPHER 5
// Every community by descending size, with its label and its words by descending typicality.
// :param {at: 'base'}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (meaning:Meaning {version: version.id})
WITH version, meaning.community AS community_id, collect(meaning) AS members
MATCH (version)-[:HAS_COMMUNITY]->(community_node {id: community_id})
CALL (community_node, members) {
  WITH community_node.centre AS centre
  UNWIND members AS member
  WITH member.word AS word,
       round(2 * vector.similarity.cosine(member.vector, centre) - 1, 6) AS typicality
  ORDER BY typicality DESC, word
  RETURN collect(word) AS words
}
RETURN community_id AS community, community_node.size AS size, community_node.label AS label, words
ORDER BY size DESC, community
