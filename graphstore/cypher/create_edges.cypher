CYPHER 5
UNWIND range(0, size($source_ids) - 1) AS edge_index
MATCH (source) WHERE id(source) = $source_ids[edge_index]
MATCH (target) WHERE id(target) = $target_ids[edge_index]
CREATE (source)-[:NEAR {
  cosine: $cosines[edge_index], weight: $weights[edge_index],
  original_weight: $original_weights[edge_index]
}]->(target)
RETURN count(*) AS edge_count
