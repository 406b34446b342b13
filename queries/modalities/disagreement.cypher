CYPHER 5
// The stored edges of version `at` whose cosine drops the most in version `other`.
// Swap `at` and `other` for the opposite direction. For a per-word measure, see versions.diff.
// :requires edges
// :edges (word)-[:NEAR]-(word2)
// :param {at: 'input/visual', other: 'input/text', limit: 20}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
OPTIONAL MATCH (:VersionTag {name: $other})-[:POINTS_TO]->(other_tagged_version)
MATCH (other_version:GraphVersion {ref: coalesce(other_tagged_version.ref, $other)})
WITH version.id AS version_id, other_version.id AS other_version_id, version.words AS bucket_count,
     32000000 / other_version.dimensions AS max_cached_vectors
CALL (version_id, other_version_id, bucket_count, max_cached_vectors) {
  // An index seek and a vector read for each edge would take most of the time. `buckets` is a hash
  // table by node id, with entries [meaning, word, other meaning, other vector] and about 128 MB
  // of vectors at most. The null entries create the empty buckets.
  CALL (version_id, other_version_id, bucket_count, max_cached_vectors) {
    UNWIND range(0, bucket_count - 1) AS bucket
    RETURN bucket, null AS entry
    UNION ALL
    MATCH (meaning:Meaning {version: version_id})
    WITH meaning, meaning.word AS word, id(meaning) % bucket_count AS bucket
    MATCH (other_meaning:Meaning {version: other_version_id, word: word})
    USING INDEX other_meaning:Meaning(version, word)
    RETURN bucket, [meaning, word, other_meaning] AS entry
  }
  WITH bucket, collect(entry) AS entries ORDER BY bucket
  WITH collect([entry IN entries | [
    entry[0], entry[1], entry[2], CASE WHEN bucket < max_cached_vectors THEN entry[2].vector END
  ]]) AS buckets
  UNWIND buckets AS entries
  UNWIND entries AS source
  WITH buckets, source[0] AS meaning, source[1] AS word,
       coalesce(source[3], source[2].vector) AS other_vector
  MATCH (meaning)-[edge:NEAR]->(neighbour)
  UNWIND buckets[id(neighbour) % bucket_count] AS target
  WITH word, edge, other_vector, target WHERE target[0] = neighbour
  RETURN word, target[1] AS word2, edge.cosine AS cosine,
         2 * vector.similarity.cosine(other_vector, coalesce(target[3], target[2].vector)) - 1
         AS other_cosine
  // This empty branch makes Neo4j drop `buckets` from the rows. Otherwise the sort below would
  // count it once for each row, and exceed the memory limit.
  UNION ALL
  UNWIND [] AS word
  RETURN word, null AS word2, null AS cosine, null AS other_cosine
}
WITH word, word2, cosine, other_cosine
// A pair has at most two edges, so 2 * limit edges contain the top `limit` pairs.
ORDER BY cosine - other_cosine DESC, word, word2 LIMIT 2 * toInteger($limit)
WITH CASE WHEN word < word2 THEN [word, word2] ELSE [word2, word] END AS pair,
     max(cosine) AS cosine, max(other_cosine) AS other_cosine
RETURN pair[0] AS word, pair[1] AS word2, cosine, other_cosine, cosine - other_cosine AS gap
ORDER BY gap DESC, word, word2
LIMIT toInteger($limit)
