CYPHER 5
UNWIND $nodes AS node
MATCH (m) WHERE id(m) = node AND m.version = $id
MATCH (m)-[e:NEAR]->()
DELETE e
