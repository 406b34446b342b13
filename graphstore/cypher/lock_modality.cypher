CYPHER 5
// This is never committed. Until it is rolled back, the uniqueness constraint makes another
// transaction with the same name wait. No tag can have this name, because it contains a space.
CREATE (:VersionTag {name: 'input/' + $modality + ' lock'})
