CYPHER 5
// The strongest path between two words, along stored edges in either direction.
// `strength` is the product of its cosines, which must be positive. Without a path, no rows.
// :requires edges
// :edges (previous.word)-[:NEAR]-(word)
// :param {at: 'base', word: 'owl', word2: 'hawk'}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (source:Meaning {version: version.id, word: $word})
MATCH (target:Meaning {version: version.id, word: $word2})
// Bidirectional Bellman-Ford. `paths` holds the strongest path from each endpoint to each reached
// node, sorted by node, and an iteration extends the paths in the frontier. `bound` is the strength
// of the best complete path so far. A path whose strength is below sqrt(bound) is not extended.
WITH reduce(
  search = {converged: false, paths: [
    {node: source, is_backward: false, strength: 1.0, edges: [], in_frontier: true},
    {node: target, is_backward: true, strength: 1.0, edges: [], in_frontier: true}
  ]}, iteration IN range(1, version.words) |
  CASE WHEN search.converged THEN search ELSE [
    candidates IN [COLLECT {
      WITH search.paths AS paths
      WITH paths, reduce(max_strength = 0.0, i IN range(1, size(paths) - 1) |
        CASE WHEN paths[i].node = paths[i - 1].node
                  AND paths[i].strength * paths[i - 1].strength > max_strength
             THEN paths[i].strength * paths[i - 1].strength ELSE max_strength END) AS bound
      UNWIND paths AS prefix
      CALL (prefix, bound) {
        RETURN prefix {.*, in_frontier: false} AS candidate
        UNION ALL
        WITH prefix.node AS last_node WHERE prefix.in_frontier AND prefix.strength ^ 2 >= bound
        MATCH (last_node)-[edge:NEAR]-(next_node) WHERE prefix.strength * edge.cosine > bound
        RETURN prefix {
          .*, node: next_node, strength: prefix.strength * edge.cosine, edges: prefix.edges + edge
        } AS candidate
      }
      RETURN candidate
      ORDER BY candidate.node, candidate.is_backward, candidate.strength DESC, candidate.in_frontier
    }] |
    // Cypher allows no max() here, so take the first sorted candidate for each node and direction.
    [paths IN [[
      i IN range(0, size(candidates) - 1)
      WHERE i = 0 OR candidates[i].node <> candidates[i - 1].node
                  OR candidates[i].is_backward <> candidates[i - 1].is_backward |
      candidates[i]
    ]] | {paths: paths, converged: none(prefix IN paths WHERE prefix.in_frontier)}][0]
  ][0] END
).paths AS paths
UNWIND range(1, size(paths) - 1) AS i
WITH paths[i - 1] AS forward_path, paths[i] AS backward_path
WHERE forward_path.node = backward_path.node
WITH forward_path.edges + reverse(backward_path.edges) AS path_edges,
     round(forward_path.strength * backward_path.strength, 14) AS strength
ORDER BY strength DESC, size(path_edges) LIMIT 1
UNWIND range(0, size(path_edges)) AS step
WITH step, path_edges[..step] AS edges
RETURN step,
       reduce(current_word = $word, edge IN edges |
         CASE startNode(edge).word WHEN current_word THEN endNode(edge).word
                                   ELSE startNode(edge).word END) AS word,
       last(edges).cosine AS cosine,
       reduce(strength = 1.0, edge IN edges | strength * edge.cosine) AS strength
ORDER BY step
