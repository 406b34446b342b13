CYPHER 5
MATCH (:GraphVersion {ref: $ref})-[link:PARENT]->(:GraphVersion {ref: $parent_ref})
SET link.merged = true
