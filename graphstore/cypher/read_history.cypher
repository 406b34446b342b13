CYPHER 5
// The history nodes, and the words that have user-added properties, labels or relationships.
// Relationships to any other node are excluded.
MATCH (node:TrainingRun|GraphVersion|VersionTag|VersionScore|VocabularyWord)
WHERE NOT node:VocabularyWord OR size(keys(node)) > 1 OR size(labels(node)) > 1
   OR EXISTS { (node)-[:!OF]-(:TrainingRun|GraphVersion|VersionTag|VersionScore|VocabularyWord) }
RETURN elementId(node) AS key, labels(node) AS labels, properties(node) AS properties, COLLECT {
  MATCH (node)-[link:!OF]->(target:TrainingRun|GraphVersion|VersionTag|VersionScore|VocabularyWord)
  RETURN {type: type(link), properties: properties(link), to: elementId(target)}
} AS links
