CYPHER 5
MERGE (store:WordstrataStore {name: 'wordstrata'})
ON CREATE SET store.lastId = 0, store.writes = 0
SET store.format = $store_format
