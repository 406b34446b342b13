CYPHER 5
// The k nearest words to a vector in the version's own space, by exact search.
// `vector` needs one number for each of the version's dimensions, and may have any non-zero norm.
// :param {at: 'base', vector: [0.6, -0.8], k: 10}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
WITH version.id AS version_id
// This index supplies each word, which saves a property read.
MATCH (meaning:Meaning {version: version_id}) USING INDEX meaning:Meaning(version, word)
WHERE meaning.word IS NOT NULL
// vector.similarity.cosine returns (1 + cosine) / 2.
WITH meaning.word AS word, 2 * vector.similarity.cosine($vector, meaning.vector) - 1 AS cosine
ORDER BY cosine DESC, word LIMIT toInteger($k)
WITH collect([word, cosine]) AS neighbours
UNWIND range(1, size(neighbours)) AS rank
RETURN neighbours[rank - 1][0] AS word, rank, neighbours[rank - 1][1] AS cosine
