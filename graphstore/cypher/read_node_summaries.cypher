CYPHER 5
// The labels and the listed properties of nodes, and each meaning's version and edits.
UNWIND $element_ids AS element_id
MATCH (node) WHERE elementId(node) = element_id
OPTIONAL MATCH (version:GraphVersion {id: node.version}) WHERE node:Meaning
RETURN element_id, labels(node) AS labels, [name IN $names | node[name]] AS values,
       version.ref AS ref, [(node)-[edit:EDIT]-(other) | [elementId(other), edit.kind]] AS edits
