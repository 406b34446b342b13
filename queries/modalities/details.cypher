CYPHER 5
// The gloss and thumbnail (JPEG bytes) of each word, or null where no ingested modality has one.
// A non-null `ref` selects one input version instead of the latest ones.
// In Neo4j Browser, it must be an exact reference.
// :param {words: ['owl', 'hawk'], ref: null}
UNWIND $words AS word
CALL (word) {
  MATCH (version:GraphVersion {run: 'input'})
  WHERE version.ref = $ref OR $ref IS NULL
        AND EXISTS { (:VersionTag {name: 'input/' + version.graph})-[:POINTS_TO]->(version) }
  MATCH (meaning:Meaning {version: version.id, word: word})
  WITH meaning ORDER BY version.id DESC
  RETURN collect(meaning.gloss)[0] AS gloss, collect(meaning.thumbnail)[0] AS thumbnail
}
RETURN word, gloss, thumbnail
