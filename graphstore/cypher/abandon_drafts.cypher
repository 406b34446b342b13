CYPHER 5
// Abandon the drafts in $draft_ids, those of $run (and $graph), and those idle for $idle_hours.
MATCH (draft:DraftVersion)
WHERE draft.id IN $draft_ids
   OR draft.run = $run AND ($graph IS NULL OR draft.graph = $graph)
   OR $idle_hours IS NOT NULL AND (
     draft.abandoned OR draft.touched IS NULL
     OR draft.touched < datetime() - duration('PT1H') * $idle_hours
   )
// Writing to a draft that is already abandoned would wait for the lock of the process that deletes it.
CALL (draft) { WITH draft WHERE draft.abandoned IS NULL SET draft.abandoned = true }
RETURN draft.id AS draft_id
