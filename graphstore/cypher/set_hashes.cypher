CYPHER 5
MATCH (draft:DraftVersion {id: $version_id})
SET draft += $hashes
RETURN count(*) AS draft_count
