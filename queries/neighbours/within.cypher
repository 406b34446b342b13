CYPHER 5
// The k nearest neighbours of a word among `words`, with no minimum cosine.
// :edges ($word)-[:NEAR]->(word)
// :param {at: 'base', word: 'owl', words: ['hawk', 'banjo'], k: 10}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (meaning:Meaning {version: version.id, word: $word})
UNWIND $words AS candidate_word
MATCH (candidate:Meaning {version: version.id, word: candidate_word}) WHERE candidate <> meaning
WITH DISTINCT meaning, candidate,
     2 * vector.similarity.cosine(meaning.vector, candidate.vector) - 1 AS cosine
ORDER BY cosine DESC, candidate.word LIMIT toInteger($k)
RETURN candidate.word AS word, cosine, [(meaning)-[edit:EDIT]-(candidate) | edit.kind][0] AS edit
ORDER BY cosine DESC, word
