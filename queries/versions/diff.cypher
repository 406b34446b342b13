CYPHER 5
// The change in each word's neighbours between two versions, over their common vocabulary.
// In each version, a word's old and new neighbours are weighted by the softmax of cosine / 0.1.
// `change` is the total variation distance between the two. `words` restricts the compared words.
// :requires nearest
// :param {before: 'base/visual@0', after: 'base/visual', words: null}
OPTIONAL MATCH (:VersionTag {name: $before})-[:POINTS_TO]->(old_tagged_version)
OPTIONAL MATCH (:VersionTag {name: $after})-[:POINTS_TO]->(new_tagged_version)
MATCH (old_version:GraphVersion {ref: coalesce(old_tagged_version.ref, $before)})
MATCH (new_version:GraphVersion {ref: coalesce(new_tagged_version.ref, $after)})
WHERE old_version.given_edges IS NULL AND new_version.given_edges IS NULL
UNWIND [old_version, new_version] AS version
WITH old_version.id AS old_version_id, new_version.id AS new_version_id,
     count(version.recall) > 0 AS is_approximate,
     min(CASE version.edges WHEN 0 THEN 10 ELSE version.edges / version.words END) AS k
UNWIND coalesce($words, COLLECT {
  WITH old_version_id AS version_id WHERE $words IS NULL
  MATCH (meaning:Meaning {version: version_id}) RETURN meaning.word
}) AS query_word
MATCH (old_meaning:Meaning {version: old_version_id, word: query_word})
USING INDEX old_meaning:Meaning(version, word)
MATCH (new_meaning:Meaning {version: new_version_id, word: query_word})
USING INDEX new_meaning:Meaning(version, word)
CALL (old_meaning, new_meaning, k) {
  UNWIND [[old_meaning, new_meaning.version], [new_meaning, old_meaning.version]] AS side
  WITH side[0] AS meaning, side[1] AS other_version_id
  WITH meaning, other_version_id, COLLECT {
    MATCH (meaning)-[edge:NEAR]->(neighbour)
    MATCH (other_neighbour:Meaning {version: other_version_id, word: neighbour.word})
    USING INDEX other_neighbour:Meaning(version, word)
    RETURN neighbour.word ORDER BY edge.cosine DESC, neighbour.word
  } AS stored_neighbours
  // If fewer than k stored neighbours are in both versions, search the vectors.
  WITH stored_neighbours, COLLECT {
    WITH meaning.version AS version_id, meaning.vector AS query_vector
    WHERE size(stored_neighbours) < k
    MATCH (neighbour:Meaning {version: version_id}) WHERE neighbour <> meaning
    MATCH (other_neighbour:Meaning {version: other_version_id, word: neighbour.word})
    USING INDEX other_neighbour:Meaning(version, word)
    RETURN neighbour.word
    ORDER BY vector.similarity.cosine(query_vector, neighbour.vector) DESC, neighbour.word
  } AS computed_neighbours
  RETURN collect(
    CASE WHEN size(stored_neighbours) < k THEN computed_neighbours ELSE stored_neighbours END[..k]
  ) AS neighbour_lists
}
// An approximate search can miss a neighbour in one version only. Re-ranking the union of both
// lists by exact cosine prevents that from counting as a change.
CALL (old_meaning, new_meaning, neighbour_lists, is_approximate) {
  UNWIND [[old_meaning, neighbour_lists[0]], [new_meaning, neighbour_lists[1]]] AS side
  WITH side[0] AS meaning, side[1] AS neighbour_list
  WITH neighbour_list, COLLECT {
    WITH meaning, meaning.version AS version_id WHERE is_approximate
    UNWIND neighbour_lists[0] + [word IN neighbour_lists[1] WHERE NOT word IN neighbour_lists[0]]
           AS word
    MATCH (neighbour:Meaning {version: version_id, word: word})
    USING INDEX neighbour:Meaning(version, word)
    RETURN word ORDER BY vector.similarity.cosine(meaning.vector, neighbour.vector) DESC, word
  } AS ranked_union
  RETURN collect(
    CASE WHEN is_approximate THEN ranked_union[..size(neighbour_list)] ELSE neighbour_list END
  ) AS corrected_lists
}
WITH old_meaning, new_meaning,
     corrected_lists[0] AS old_neighbours, corrected_lists[1] AS new_neighbours
CALL (old_meaning, new_meaning, old_neighbours, new_neighbours) {
  WITH old_meaning.vector AS old_vector, new_meaning.vector AS new_vector
  UNWIND old_neighbours + [word IN new_neighbours WHERE NOT word IN old_neighbours] AS word
  MATCH (old_neighbour:Meaning {version: old_meaning.version, word: word})
  USING INDEX old_neighbour:Meaning(version, word)
  MATCH (new_neighbour:Meaning {version: new_meaning.version, word: word})
  USING INDEX new_neighbour:Meaning(version, word)
  // vector.similarity.cosine returns (1 + cosine) / 2, so these weights are proportional to
  // exp(cosine / 0.1).
  WITH exp(20 * vector.similarity.cosine(old_vector, old_neighbour.vector)) AS old_weight,
       exp(20 * vector.similarity.cosine(new_vector, new_neighbour.vector)) AS new_weight
  WITH collect([old_weight, new_weight]) AS weight_pairs,
       sum(old_weight) AS old_total, sum(new_weight) AS new_total
  RETURN round(reduce(l1_distance = 0.0, pair IN weight_pairs |
           l1_distance + abs(pair[0] / old_total - pair[1] / new_total)) / 2, 6) AS change
}
RETURN new_meaning.word AS word, change,
       [word IN new_neighbours WHERE NOT word IN old_neighbours] AS gained,
       [word IN old_neighbours WHERE NOT word IN new_neighbours] AS lost,
       [word IN new_neighbours WHERE word IN old_neighbours] AS kept,
       [new_index IN range(0, size(new_neighbours) - 1)
        WHERE new_neighbours[new_index] IN old_neighbours
              AND new_neighbours[new_index] <> old_neighbours[new_index] | {
         word: new_neighbours[new_index],
         before: [old_rank IN range(1, size(old_neighbours))
                  WHERE old_neighbours[old_rank - 1] = new_neighbours[new_index]][0],
         after: new_index + 1
       }] AS reranked,
       old_meaning.inferred OR new_meaning.inferred AS inferred,
       old_meaning.community AS community_before, new_meaning.community AS community_after
ORDER BY change DESC, word
