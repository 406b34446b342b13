CYPHER 5
// The store is locked. A SET that reads its own property would lock it again, and could deadlock.
MATCH (store:WordstrataStore)
WITH store, store.lastId + 1 AS draft_id
SET store.lastId = draft_id
CREATE (:DraftVersion {id: draft_id, run: $run, graph: $graph, touched: datetime()})
RETURN draft_id
