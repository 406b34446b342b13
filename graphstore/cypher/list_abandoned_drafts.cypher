CYPHER 5
MATCH (draft:DraftVersion) WHERE draft.abandoned
RETURN draft.id AS draft_id
