CYPHER 5 CREATE CONSTRAINT wordstrata_store IF NOT EXISTS
FOR (store:WordstrataStore) REQUIRE store.name IS UNIQUE;
CYPHER 5 CREATE CONSTRAINT wordstrata_run IF NOT EXISTS
FOR (run:TrainingRun) REQUIRE run.name IS UNIQUE;
CYPHER 5 CREATE CONSTRAINT wordstrata_version IF NOT EXISTS
FOR (version:GraphVersion) REQUIRE version.ref IS UNIQUE;
CYPHER 5 CREATE CONSTRAINT wordstrata_tag IF NOT EXISTS
FOR (tag:VersionTag) REQUIRE tag.name IS UNIQUE;
CYPHER 5 CREATE CONSTRAINT wordstrata_word IF NOT EXISTS
FOR (word:VocabularyWord) REQUIRE word.text IS UNIQUE;
CYPHER 5 CREATE INDEX wordstrata_meaning IF NOT EXISTS
FOR (meaning:Meaning) ON (meaning.version, meaning.word);
CYPHER 5 CREATE INDEX wordstrata_meanings IF NOT EXISTS
FOR (meaning:Meaning) ON (meaning.version);
CYPHER 5 CREATE INDEX wordstrata_version_id IF NOT EXISTS
FOR (version:GraphVersion) ON (version.id);
CYPHER 5 CREATE INDEX wordstrata_version_run IF NOT EXISTS
FOR (version:GraphVersion) ON (version.run)
