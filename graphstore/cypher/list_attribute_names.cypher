CYPHER 5
MATCH (:Meaning {version: $version_id})-[:OF]->(word)
UNWIND keys(word) AS name
WITH DISTINCT name WHERE name <> 'text'
RETURN name ORDER BY name
