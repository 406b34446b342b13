CYPHER 5
// The first statement of every transaction that changes runs, tags or drafts, which serialises them.
MATCH (store:WordstrataStore)
SET store.writes = store.writes + 1
