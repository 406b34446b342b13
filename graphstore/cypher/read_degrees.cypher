CYPHER 5
UNWIND $node_ids AS node_id
MATCH (meaning) WHERE id(meaning) = node_id AND meaning.version = $version_id
RETURN collect(COUNT { (meaning)-[:NEAR]->() }) AS degrees
