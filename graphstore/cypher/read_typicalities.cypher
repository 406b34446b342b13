CYPHER 5
// The typicality of `communities.members`, for all words of a version.
MATCH (version:GraphVersion {ref: $ref})
MATCH (meaning:Meaning {version: version.id})
WITH version, meaning.community AS community_id, collect(meaning) AS members
MATCH (version)-[:HAS_COMMUNITY]->(community {id: community_id})
WITH members, community.centre AS centre
UNWIND members AS member
WITH member.word AS word,
     round(2 * vector.similarity.cosine(member.vector, centre) - 1, 6) AS typicality
WHERE typicality IS NOT NULL
RETURN collect(word) AS words, collect(typicality) AS values
