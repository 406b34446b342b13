CYPHER 5
// The k words of each community that have the highest cosine with its centre.
// :param {at: 'base', k: 5}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (meaning:Meaning {version: version.id})
WITH version, meaning.community AS community_id, collect(meaning) AS members
MATCH (version)-[:HAS_COMMUNITY]->(community_node {id: community_id})
CALL (community_node, members) {
  WITH community_node.centre AS centre
  UNWIND members AS member
  RETURN member.word AS word,
         round(2 * vector.similarity.cosine(member.vector, centre) - 1, 6) AS typicality
  ORDER BY typicality DESC, word LIMIT toInteger($k)
}
RETURN community_id AS community, word, typicality
ORDER BY community, typicality DESC, word
