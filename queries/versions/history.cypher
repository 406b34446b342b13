CYPHER 5
// A word's neighbours and community in each version of a graph, oldest first.
// The versions of the runs that the graph's run continues are included, by first parents.
// `change` is defined as in versions.diff, over the k nearest neighbours that are in both versions.
// It is null for the first version, and if either version is an ingested graph.
// :param {at: 'base/visual', word: 'owl', k: 10}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (latest_version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (latest_version) (
  (child)-[link:PARENT]->(parent)
  WHERE link.merged IS NULL AND parent.graph = child.graph
        AND (parent.run <> 'input' OR child.run = 'input')
)* (version)
MATCH (meaning:Meaning {version: version.id, word: $word})
CALL (version, meaning) {
  CALL (version, meaning) {
    WITH meaning WHERE version.given_edges OR $k <= version.edges / version.words
    MATCH (meaning)-[edge:NEAR]->(neighbour)
    RETURN neighbour, edge.cosine AS cosine,
           CASE WHEN version.given_edges THEN edge.weight END AS given_weight
    UNION ALL
    WITH version.id AS version_id, meaning, meaning.vector AS query_vector
    WHERE version.given_edges IS NULL AND $k > version.edges / version.words
    MATCH (neighbour:Meaning {version: version_id}) WHERE neighbour <> meaning
    RETURN neighbour, 2 * vector.similarity.cosine(query_vector, neighbour.vector) - 1 AS cosine,
           null AS given_weight
  }
  RETURN neighbour, cosine
  ORDER BY given_weight DESC, cosine DESC, neighbour.word LIMIT toInteger($k)
}
WITH version, meaning, collect(neighbour.word) AS neighbours ORDER BY version.id
WITH collect({version: version, meaning: meaning, neighbours: neighbours}) AS steps
UNWIND range(0, size(steps) - 1) AS step_index
WITH step_index, steps[step_index] AS current_step,
     steps[CASE step_index WHEN 0 THEN 0 ELSE step_index - 1 END] AS previous_step
WITH step_index, current_step.version AS version,
     previous_step.meaning AS old_meaning, current_step.meaning AS new_meaning,
     [previous_step.neighbours, current_step.neighbours] AS neighbour_lists,
     coalesce(previous_step.version.recall, current_step.version.recall) IS NOT NULL
     AS is_approximate,
     coalesce(previous_step.version.given_edges, current_step.version.given_edges) IS NOT NULL
     AS has_given_edges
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
WITH step_index, version, old_meaning, new_meaning, has_given_edges,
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
MATCH (version)-[:HAS_COMMUNITY]->(community_node {id: new_meaning.community})
RETURN version.ref AS ref, version.iteration AS iteration,
       CASE WHEN step_index > 0 AND NOT has_given_edges THEN change END AS change,
       new_neighbours AS neighbours,
       [word IN new_neighbours WHERE NOT word IN old_neighbours] AS gained,
       [word IN old_neighbours WHERE NOT word IN new_neighbours] AS lost,
       community_node.id AS community, community_node.label AS label,
       new_meaning.inferred AS inferred
ORDER BY step_index
