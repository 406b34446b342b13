CYPHER 5
// The words of one community. `typicality` is a word's cosine with the community's centre.
// :param {at: 'input/text', community: 0}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (version)-[:HAS_COMMUNITY]->(community_node {id: $community})
WITH version.id AS version_id, community_node.centre AS centre
MATCH (meaning:Meaning {version: version_id}) WHERE meaning.community = $community
RETURN meaning.word AS word,
       round(2 * vector.similarity.cosine(meaning.vector, centre) - 1, 6) AS typicality,
       meaning.inferred AS inferred
ORDER BY typicality DESC, word
