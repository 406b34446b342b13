CYPHER 5
// The community of a word, and the word's typicality: its cosine with the community's centre.
// :param {at: 'base', word: 'owl'}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (meaning:Meaning {version: version.id, word: $word})
MATCH (version)-[:HAS_COMMUNITY]->(community_node {id: meaning.community})
RETURN community_node.id AS community, community_node.size AS size, community_node.label AS label,
       round(2 * vector.similarity.cosine(meaning.vector, community_node.centre) - 1, 6)
       AS typicality
