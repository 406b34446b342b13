CYPHER 5
// As `lock_draft`, without the lock.
MATCH (draft:DraftVersion {id: $version_id})
RETURN draft.abandoned IS NULL AND draft.run IS NOT NULL AS is_active
