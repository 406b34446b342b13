CYPHER 5
// Move the chunks of a run's checkpoint to a new abandoned draft, which is then deleted in batches.
MATCH (:TrainingRun {name: $run})-[:HAS]->(version)-[link:HAS_CHECKPOINT]->(chunk)
DELETE link
REMOVE version.checkpoint_hash
WITH collect(chunk) AS chunks WHERE size(chunks) > 0
MATCH (store:WordstrataStore)
WITH chunks, store, store.lastId + 1 AS draft_id  // As in `create_draft`.
SET store.lastId = draft_id
CREATE (draft:DraftVersion {id: draft_id, run: $run, abandoned: true})
FOREACH (chunk IN chunks | CREATE (draft)-[:HAS_CHECKPOINT]->(chunk))
RETURN draft_id
