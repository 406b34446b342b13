CYPHER 5
MATCH (run:TrainingRun {name: $name})
RETURN run {
  .name, .method, .settings, .seed, .inputs, .only, .start, .corpus, .recipe, .status, .steps,
  .owner, .labels, .labelled, .modified, .keep, .sources, .tuning, .device, .message, .selection, .changes
} AS properties
