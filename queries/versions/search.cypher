CYPHER 5
// The words of a version that contain `text`, ignoring case. Prefix matches come first.
// :param {at: 'base', text: 'owl', limit: 20}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (meaning:Meaning {version: version.id})
WITH meaning.word AS word, toLower($text) AS search_text WHERE toLower(word) CONTAINS search_text
WITH word ORDER BY toLower(word) STARTS WITH search_text DESC, size(word), word
LIMIT toInteger($limit)
RETURN word
