CYPHER 5
// $draft_ids maps each version's ref to the draft with its content. A link's ends index $nodes.
UNWIND range(0, size($nodes) - 1) AS node_index
WITH node_index, $nodes[node_index] AS archived
CALL (archived) {
  WITH archived WHERE 'GraphVersion' IN archived.labels
  MATCH (node:DraftVersion {id: $draft_ids[archived.properties.ref]}) WHERE node.abandoned IS NULL
  REMOVE node:DraftVersion
  SET node = archived.properties, node.id = $draft_ids[archived.properties.ref]
  RETURN node
  UNION ALL
  WITH archived WHERE 'VocabularyWord' IN archived.labels
  MERGE (node:VocabularyWord {text: archived.properties.text})
  SET node += archived.properties
  RETURN node
  UNION ALL
  WITH archived WHERE 'TrainingRun' IN archived.labels
  MERGE (node:TrainingRun {name: archived.properties.name})
  SET node = archived.properties
  RETURN node
  UNION ALL
  WITH archived WHERE 'VersionTag' IN archived.labels OR 'VersionScore' IN archived.labels
  CREATE (node)
  SET node = archived.properties
  RETURN node
}
SET node:$(archived.labels)
WITH node ORDER BY node_index
WITH collect(node) AS restored_nodes
CALL (restored_nodes) {
  UNWIND $links AS link
  WITH link, restored_nodes[link.from] AS source, restored_nodes[link.to] AS target
  WHERE size(restored_nodes) = size($nodes)
  CREATE (source)-[relationship:$(link.type)]->(target)
  SET relationship = link.properties
}
RETURN size(restored_nodes) AS node_count
