CYPHER 5
// The first statement of each batch. The lock makes a deletion wait until the batch has committed.
MATCH (draft:DraftVersion {id: $version_id})
SET draft.touched = datetime()
// A draft that was deleted after the match has no properties.
RETURN draft.abandoned IS NULL AND draft.run IS NOT NULL AS is_active
