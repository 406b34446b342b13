CYPHER 5
// The store's indexes that belong to no constraint.
SHOW INDEXES YIELD name, owningConstraint
WHERE name STARTS WITH 'wordstrata_' AND owningConstraint IS NULL
RETURN name
