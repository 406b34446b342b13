CYPHER 5
// The words that are in version `at` and not in version `other`.
// :param {at: 'input/text', other: 'input/visual'}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
OPTIONAL MATCH (:VersionTag {name: $other})-[:POINTS_TO]->(other_tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (other_version:GraphVersion {ref: coalesce(other_tagged_version.ref, $other)})
WITH version.id AS version_id, other_version.id AS other_version_id
MATCH (meaning:Meaning {version: version_id})
WHERE NOT EXISTS { (:Meaning {version: other_version_id, word: meaning.word}) }
RETURN meaning.word AS word
ORDER BY word
