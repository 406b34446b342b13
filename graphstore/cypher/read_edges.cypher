CYPHER 5
// Properties are most of the cost, so the list of one that is not requested stays empty.
UNWIND range(0, size($node_ids) - 1) AS source_index
MATCH (source) WHERE id(source) = $node_ids[source_index] AND source.version = $version_id
MATCH (source)-[edge:NEAR]->(target)
RETURN collect(source_index) AS source_indices, collect(id(target)) AS target_ids,
       collect(CASE WHEN $with_cosines THEN edge.cosine END) AS cosines,
       collect(CASE WHEN $with_weights THEN edge.weight END) AS weights
