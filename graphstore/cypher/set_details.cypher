CYPHER 5
UNWIND range(0, size($node_ids) - 1) AS row_index
MATCH (meaning) WHERE id(meaning) = $node_ids[row_index]
SET meaning += $details[row_index]
RETURN count(*) AS meaning_count
