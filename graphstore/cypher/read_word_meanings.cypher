CYPHER 5
// Some words of a version, each with its stored edges in order of rank, and its edits.
MATCH (version:GraphVersion {ref: $ref, id: $version_id})
UNWIND $words AS word
MATCH (meaning:Meaning {version: $version_id, word: word})
RETURN word, meaning.vector AS vector, meaning.inferred AS inferred, meaning.community AS community,
       head([(version)-[:HAS_COMMUNITY]->(node {id: meaning.community}) | node.label]) AS label,
       COLLECT {
         MATCH (meaning)-[edge:NEAR]->(neighbour)
         RETURN [neighbour.word, edge.weight]
         ORDER BY CASE WHEN version.given_edges THEN edge.weight END DESC, edge.cosine DESC,
                  neighbour.word
       } AS edges,
       [(meaning)-[edit:EDIT]-(other) | [other.word, edit.kind]] AS edits
