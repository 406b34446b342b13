CYPHER 5
// The reserved labels that are in use.
RETURN [label IN [
  CASE WHEN EXISTS { (:TrainingRun) } THEN 'TrainingRun' END,
  CASE WHEN EXISTS { (:GraphVersion) } THEN 'GraphVersion' END,
  CASE WHEN EXISTS { (:DraftVersion) } THEN 'DraftVersion' END,
  CASE WHEN EXISTS { (:VersionTag) } THEN 'VersionTag' END,
  CASE WHEN EXISTS { (:VersionScore) } THEN 'VersionScore' END,
  CASE WHEN EXISTS { (:Meaning) } THEN 'Meaning' END,
  CASE WHEN EXISTS { (:MeaningCommunity) } THEN 'MeaningCommunity' END,
  CASE WHEN EXISTS { (:CheckpointChunk) } THEN 'CheckpointChunk' END,
  CASE WHEN EXISTS { (:VocabularyWord) } THEN 'VocabularyWord' END
] WHERE label IS NOT NULL] AS used_labels
