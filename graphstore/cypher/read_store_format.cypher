CYPHER 5
// The format of the store, or null if there is none.
OPTIONAL MATCH (store:WordstrataStore)
RETURN store.format AS store_format
