CYPHER 5
UNWIND ['wordstrata_meaning', 'wordstrata_meanings'] AS index_name
CALL db.awaitIndex(index_name)
